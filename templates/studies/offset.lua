-- A copy whose input, output or both start some bytes past a 256-byte boundary.
local elementwise = require "elementwise"
local figures = require "figures"
local sweep = require "sweep"

local WARP, SECTOR, LINE, BOUNDARY = 32, 32, 128, 256
local THREAD_BYTES = { scalar = 4, wide = 16 }
local SIDES = { ["in"] = "the input", out = "the output", both = "both" }

local OFFSETS = sweep.range(16, BOUNDARY, 16)
table.move({ 0, 4, 8 }, 1, 3, #OFFSETS + 1, OFFSETS)
table.sort(OFFSETS)

---@param v Variant
---@return Shape
local function shape(v)
  local copied = { name = "f32", ctype = "float", size = 4, align = 4 }
  return { kernel = v.kernel, dtype = copied, width = THREAD_BYTES[v.access] // 4, claim = THREAD_BYTES[v.access] }
end

---How many aligned units a warp's access touches.
---@param record Record
---@param unit integer bytes
---@return integer
local function units_touched(record, unit)
  local offset = record.axes.offset
  return (offset + WARP * THREAD_BYTES[record.axes.access] - 1) // unit - offset // unit + 1
end

---@param record Record?
---@param counter string
---@return string
local function for_each_request(record, counter)
  local seen = figures.counters(record and record.runs and record.runs[1])
  local known = seen and seen[counter] and (seen.load_requests or 0) > 0
  return seen and known and (" / %.1f"):format(seen[counter] / seen.load_requests) or ""
end

---@param access string
---@param records Record[]
---@param page Page
local function tabulate(access, records, page)
  local levels, sides = figures.levels(records), figures.values(records, "side")
  local columns = { ">offset", ">sectors", ">lines" }
  for _, level in ipairs(levels) do
    for _, side in ipairs(sides) do table.insert(columns, (">%s %s"):format(figures.LEVEL_NAMES[level], side)) end
  end
  page:table(("%s copy, %d bytes a thread"):format(access, THREAD_BYTES[access]), columns,
    sweep.map(figures.groups(records, "offset"), function(offset)
      local first = offset.records[1]
      local loaded = sweep.filter(offset.records, function(record)
        return record.axes.side ~= "out" and figures.counters(record.runs and record.runs[1])
      end)[1]
      local row = { { text = tostring(offset.value), variant = first.name },
        units_touched(first, SECTOR) .. for_each_request(loaded, "load_sectors"),
        units_touched(first, LINE) .. for_each_request(loaded, "load_lines") }
      for _, level in ipairs(levels) do
        for _, side in ipairs(sides) do
          local record = figures.find(offset.records, { side = side })
          table.insert(row, page.speed(record, figures.run(record, level)))
        end
      end
      return first.status ~= "skipped" and row
    end))
  for _, level in ipairs(levels) do page:curves(access .. " copy", records, level, "offset", "side") end
end

---The middle run among the offsets whose alignment is exactly this.
---@param records Record[]
---@param level string
---@param alignment integer
---@return Run?
local function typical_run(records, level, alignment)
  local ranked = figures.ranked(sweep.filter(records, function(record)
    local bits = record.axes.offset | BOUNDARY
    return bits & -bits == alignment
  end), level)
  return figures.run(ranked[(#ranked + 1) // 2], level)
end

---Speed steps up at an alignment that is faster than the step before. The last step is the period.
---@param records Record[] of one access and side
---@param level string
---@return string|false|nil description false for no period, nil if too few offsets were timed
local function find_period(records, level)
  local compared, period, before = false, nil, typical_run(records, level, 16)
  local steps = sweep.map({ 32, 64, 128, 256 }, function(alignment)
    local run = typical_run(records, level, alignment)
    local gain = figures.ratio(run, before)
    compared = compared or gain ~= nil
    if not before or gain and gain > 1 then before = run end
    if gain and gain > 1 then
      period = alignment
      return ("%+.1f%% at %d"):format(100 * (gain - 1), alignment)
    end
  end)
  if not compared then return nil end
  return period ~= nil and ("a period of %d bytes (%s)"):format(period, table.concat(steps, ", "))
end

---@param access string
---@param records Record[]
---@param page Page
local function conclude(access, records, page)
  for _, level in ipairs(figures.levels(records)) do
    local flat = {}
    local answers = sweep.map(figures.groups(records, "side"), function(side)
      local period = find_period(side.records, level)
      if period == false then table.insert(flat, SIDES[side.value]) end
      return period and ("moving %s shows %s"):format(SIDES[side.value], period)
    end)
    if #flat > 0 then
      table.insert(answers, ("moving %s shows no period above the noise"):format(table.concat(flat, " or ")))
    end
    if #answers > 0 then
      page:finding("A %s copy from %s: %s.", access, figures.LEVEL_NAMES[level], table.concat(answers, "; "))
    end
  end
end

---@type Study
return {
  question = "What does a misaligned start cost, and in what unit?",
  order = 40,
  axes = {
    { name = "access", values = { "scalar", "wide" } },
    { name = "side", values = { "in", "out", "both" }, runtime = true },
    { name = "offset", prefix = "o", values = OFFSETS, choices = sweep.range(0, BOUNDARY, 4), runtime = true },
  },
  kernel = function(v) return elementwise.kernel(shape(v)) end,
  job = function(v)
    return elementwise.job(shape(v), v.side ~= "out" and v.offset or 0, v.side ~= "in" and v.offset or 0)
  end,
  report = function(records, page)
    page:text("Speeds are GB/s. Sectors (32 bytes) and lines (128 bytes) are those that a warp's access touches: "
      .. "predicted, and with --counters, after the slash, measured on the loads.")
    page:ceilings(records)
    local groups = figures.groups(records, "access")
    for _, access in ipairs(groups) do tabulate(access.value, access.records, page) end
    local skipped = #sweep.filter(records, function(record) return record.status == "skipped" end)
    if skipped > 0 then page:note("%d variants were skipped: their offset breaks the kernel's claim.", skipped) end
    for _, access in ipairs(groups) do conclude(access.value, access.records, page) end
  end,
}
