-- out[i] = op(in[i]) for every dtype, width and claim.
local elementwise = require "elementwise"
local figures = require "figures"
local lowering = require "lowering"
local sweep = require "sweep"

local LARGEST_VECTOR = 32
local AGREE_WITHIN = 0.05 -- dtypes this close in every cell share a table
local FULL_SPEED = 0.97 -- of the copy ceiling

---@alias Group { names: string[], records: Record[] }

---@param record Record
---@return string
local function cell_text(record)
  if record.status ~= "ok" and record.status ~= "compiled" then return record.status end
  local marks = (lowering.ptx(record, "st") ~= lowering.ptx(record, "ld") and "+" or "")
    .. (lowering.sass_differs(record) and "*" or "")
  return lowering.ptx(record, "ld") .. marks
end

---@param ours Record[]
---@param theirs Record[]
---@param levels string[]
---@return boolean
local function agree(ours, theirs, levels)
  if #ours ~= #theirs then return false end
  for index, a in ipairs(ours) do
    local b = theirs[index]
    if a.axes.width ~= b.axes.width or a.axes.claim ~= b.axes.claim or cell_text(a) ~= cell_text(b)
      or lowering.final(a, "ld") ~= lowering.final(b, "ld") or lowering.final(a, "st") ~= lowering.final(b, "st") then
      return false
    end
    for _, level in ipairs(levels) do
      local one, other = figures.run(a, level), figures.run(b, level)
      if one and other and math.abs(one.gbps / other.gbps - 1) > AGREE_WITHIN then return false end
    end
  end
  return true
end

---@param records Record[]
---@param levels string[]
---@return Group[]
local function group_dtypes(records, levels)
  local groups = {}
  for _, dtype in ipairs(figures.groups(records, "dtype")) do
    local home = sweep.filter(groups, function(group) return agree(group.records, dtype.records, levels) end)[1]
    if home then
      table.insert(home.names, dtype.value)
    else
      table.insert(groups, { names = { dtype.value }, records = dtype.records })
    end
  end
  return groups
end

---@param record Record
---@param levels string[]
---@param page Page
---@return Cell
local function cell(record, levels, page)
  local speeds = sweep.map(levels, function(level) return page.speed(record, figures.run(record, level)) end)
  if record.status ~= "ok" then
    local loads = lowering.count(record, "ld")
    return { text = cell_text(record), variant = record.name, heat = #levels == 0 and loads > 0 and 1 / loads or nil,
      tone = record.status ~= "compiled" and "bad" or loads == 1 and "good" or nil }
  end
  return { text = cell_text(record), variant = record.name, tone = speeds[1].tone, heat = speeds[1].heat,
    detail = table.concat(sweep.map(speeds, function(speed) return speed.text end), " / ") }
end

---@param group Group
---@param levels string[]
---@param page Page
local function tabulate(group, levels, page)
  local claims = figures.values(group.records, "claim")
  table.sort(claims)
  local title = table.concat(group.names, ", ")
  if #group.names > 1 and #levels > 0 then
    title = ("%s (figures of %s; the others within %.0f%%)"):format(title, group.names[1], 100 * AGREE_WITHIN)
  end
  page:table(title, { ">width", table.unpack(sweep.map(claims, function(claim) return "claim " .. claim end)) },
    sweep.map(figures.groups(group.records, "width"), function(width)
      return { width.value, table.unpack(sweep.map(claims, function(claim)
        local record = figures.find(width.records, { claim = claim })
        return record and cell(record, levels, page) or ""
      end)) }
    end))
  for _, record in ipairs(group.records) do
    local marks = cell_text(record):match("[+*]+$")
    if marks then
      page:note("%s width %d, claim %d: %s loads %s and stores %s", marks, record.axes.width, record.axes.claim,
        record.sass and "the SASS" or "it", lowering.final(record, "ld"), lowering.final(record, "st"))
    end
  end
end

---For each dtype, its fully claimed vector nearest 16 bytes and the same vector least claimed.
---@param records Record[]
---@return { dtype: string, loose: Record, tight: Record, scalar: Record? }[]
local function extremes(records)
  return sweep.map(figures.groups(records, "dtype"), function(dtype)
    local pair
    for _, width in ipairs(figures.groups(dtype.records, "width")) do
      local loose, tight = width.records[1], width.records[#width.records]
      if loose ~= tight and (not pair or tight.axes.claim <= 16) then pair = { loose = loose, tight = tight } end
    end
    return pair and { dtype = dtype.value, loose = pair.loose, tight = pair.tight,
      scalar = figures.find(dtype.records, { width = 1 }) }
  end)
end

---@param records Record[]
---@param page Page
local function conclude_lowering(records, page)
  local raised, helped, idle = 0, 0, {}
  for index = 2, #records do
    local below, record = records[index - 1], records[index]
    if below.axes.dtype == record.axes.dtype and below.axes.width == record.axes.width
      and lowering.count(below, "ld") * lowering.count(record, "ld") > 0 then
      raised = raised + 1
      if lowering.count(record, "ld") < lowering.count(below, "ld") then helped = helped + 1
      else table.insert(idle, record) end
    end
  end
  if raised == 0 then return end
  local exceptions = sweep.map(figures.groups(idle, "claim"), function(claim)
    return ("claim %d on %s"):format(claim.value, figures.list(figures.values(claim.records, "dtype")))
  end)
  page:finding("A higher claim gave fewer loads in %d of %d steps.%s", helped, raised,
    #idle > 0 and " The idle steps are at " .. table.concat(exceptions, "; ") .. "." or "")
end

---@param records Record[]
---@param level string
---@param page Page
local function conclude_speed(records, level, page)
  local from, worst, free, backfires = figures.LEVEL_NAMES[level], nil, {}, {}
  for _, pair in ipairs(extremes(records)) do
    local loose = figures.run(pair.loose, level)
    local gain = figures.ratio(figures.run(pair.tight, level), loose)
    if gain == 1 then table.insert(free, pair.dtype) end
    if gain and gain > (worst and worst.gain or 1) then worst = { gain = gain, pair = pair } end
    if (figures.ratio(loose, figures.run(pair.scalar, level)) or 1) < 1 then table.insert(backfires, pair.dtype) end
  end
  local sentences = {}
  if worst then
    local tight = worst.pair.tight.axes
    table.insert(sentences, ("the claim matters most for %s: at width %d, claim %d %s claim %d."):format(
      tight.dtype, tight.width, tight.claim, figures.verdict(worst.gain), worst.pair.loose.axes.claim))
  end
  if #free > 0 then
    table.insert(sentences, ("%s claim costs %s nothing measurable."):format(
      worst and "A missing" or "a missing", figures.list(free)))
  end
  if #sentences > 0 then page:finding("From %s, %s", from, table.concat(sentences, " ")) end
  if #backfires > 0 then
    page:finding("From %s, going wide without the claim is slower than staying scalar for %s.", from,
      figures.list(backfires))
  end
end

---@param records Record[]
---@param level string
---@param page Page
local function conclude_ceiling(records, level, page)
  local dtypes, reached = extremes(records), 0
  local short = sweep.map(dtypes, function(pair)
    local run = figures.run(pair.tight, level)
    if not run or run.noisy or not run.ceiling_gbps then return nil end
    local share = run.gbps / run.ceiling_gbps
    if share + 3 * run.noise < FULL_SPEED then return ("%s %.0f%%"):format(pair.dtype, 100 * share) end
    if share >= FULL_SPEED then reached = reached + 1 end
  end)
  if reached + #short == 0 then return end
  page:finding("Fully claimed, %d of %d dtypes come within %.0f%% of a plain copy from %s%s.", reached,
    #dtypes, 100 * (1 - FULL_SPEED), figures.LEVEL_NAMES[level],
    #short > 0 and " (" .. table.concat(short, ", ") .. ")" or "")
end

---@type Study
return {
  question = "Which dtype, width and claim lower to wide accesses?",
  default = true,
  order = 20,
  axes = {
    { name = "dtype" },
    { name = "width", prefix = "w", values = { 1, 2, 4, 8, 16 } },
    { name = "claim", prefix = "a", values = { 1, 2, 4, 8, 16, 32 } },
  },
  accept = function(v)
    local bytes = v.width * v.dtype.size
    return (bytes <= LARGEST_VECTOR or v.width == 1) and v.claim >= v.dtype.align and bytes % v.claim == 0
  end,
  kernel = elementwise.kernel,
  job = function(v) return elementwise.job(v) end,
  report = function(records, page)
    local levels = figures.levels(records)
    local names = sweep.map(levels, function(level) return figures.LEVEL_NAMES[level] end)
    page:text("A cell is a thread's loads in the PTX: how many, their vector suffix, and the bits of each. "
      .. "Stores and SASS match unless marked + or *.%s",
      #levels > 0 and " Below it: GB/s from " .. table.concat(names, " / ") .. "." or "")
    page:ceilings(records)
    for _, group in ipairs(group_dtypes(records, levels)) do tabulate(group, levels, page) end
    conclude_lowering(records, page)
    for _, level in ipairs(levels) do conclude_speed(records, level, page) end
    if levels[1] then conclude_ceiling(records, levels[1], page) end
  end,
}
