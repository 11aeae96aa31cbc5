-- An array of small structs of floats, with and without __align__, against separate arrays.
local figures = require "figures"
local lowering = require "lowering"
local sweep = require "sweep"

local MEMBERS = { "x", "y", "z", "w" }
local LAYOUTS = { plain = "plain struct", aligned = "aligned struct", separate = "separate arrays" }

local STRUCTS = [[
${declarations}
extern "C" __global__ void ${kernel}(
    const Record *__restrict__ in, Record *__restrict__ out, size_t n) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < n) {
    Record record = in[i];
    ${updates}
    out[i] = record;
  }
}
]]

local ARRAYS = [[
extern "C" __global__ void ${kernel}(
    ${parameters}
    size_t n) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < n) {
    ${updates}
  }
}
]]

---Fills the text for each member, with its name and what is added to it.
---@param v Variant
---@param text string
---@param separator string
---@return string
local function each_member(v, text, separator)
  return table.concat(sweep.map(sweep.range(1, v.members), function(index)
    return sweep.fill(text, { m = MEMBERS[index], add = 10 * index })
  end), separator)
end

---@param v Variant
---@return Dtype
local function record_type(v)
  local align = v.layout == "plain" and 4 or v.members == 2 and 8 or 16
  return {
    name = "record", ctype = "Record", align = align, size = math.max(4 * v.members, align),
    declare = ("struct %sRecord { float %s; };"):format(
      v.layout == "plain" and "" or "__align__(" .. align .. ") ", each_member(v, "${m}", ", ")),
    make = "Record{" .. each_member(v, "float(r / ${add} % 4096)", ", ") .. "}",
    equal = each_member(v, "a.${m} == b.${m}", " && "), -- padding may differ
  }
end

local ARRAY_UPDATE = "out_${m}[i] = in_${m}[i] + ${add};"

---@param v Variant
---@return Job
local function job(v)
  if v.layout ~= "separate" then
    return {
      buffers = { { name = "in", dtype = record_type(v) }, { name = "out", dtype = record_type(v), role = "out" } },
      reference = each_member(v, "out[i].${m} = in[i].${m} + ${add};", "\n"),
      bytes_per_item = 8 * v.members, -- padding earns no credit
    }
  end
  local buffers = {}
  for index = 1, v.members do
    table.insert(buffers, { name = "in_" .. MEMBERS[index], dtype = sweep.dtype("f32") })
    table.insert(buffers, { name = "out_" .. MEMBERS[index], dtype = sweep.dtype("f32"), role = "out" })
  end
  return { buffers = buffers, reference = each_member(v, ARRAY_UPDATE, "\n") }
end

---@param plain Record
---@param aligned Record
---@param level string?
---@param page Page
local function explain_hit_rate(plain, aligned, level, page)
  if not level then return end
  local before, after = figures.counters(figures.run(plain, level)), figures.counters(figures.run(aligned, level))
  if not (before and after and before.hit_rate and after.hit_rate) then
    return page:text("Run with --counters to see the L1 hit rates.")
  end
  if before.hit_rate - after.hit_rate < 5 then
    return page:finding("The L1 hit rate does not fall with __align__: %.0f%% plain, %.0f%% aligned.",
      before.hit_rate, after.hit_rate)
  end
  local why = after.hit_rate >= 5 and "" or (" The plain struct's hits are waste: its %s loads ask for each sector "
    .. "again, and the aligned struct's %s asks once.")
    :format(lowering.final(plain, "ld"), lowering.final(aligned, "ld"))
  page:finding("The L1 hit rate falls from %.0f%% to %.0f%% with __align__.%s", before.hit_rate, after.hit_rate, why)
end

---@param members integer
---@param records Record[]
---@param page Page
local function conclude(members, records, page)
  local plain = figures.find(records, { layout = "plain" })
  local sentences = sweep.map(records, function(record)
    local verdicts = sweep.map(figures.levels(records), function(level)
      local ratio = record ~= plain and figures.ratio(figures.run(record, level), figures.run(plain, level))
      return ratio and ("%s from %s"):format(figures.change(ratio), figures.LEVEL_NAMES[level])
    end)
    return #verdicts > 0 and ("%s: %s"):format(LAYOUTS[record.axes.layout], figures.list(verdicts))
  end)
  if #sentences > 0 then page:finding("Against %d plain members, %s.", members, table.concat(sentences, "; ")) end
end

---@type Study
return {
  question = "Does a small struct need __align__?",
  order = 50,
  axes = {
    { name = "members", prefix = "m", values = { 2, 3, 4 } },
    { name = "layout", values = { "plain", "aligned", "separate" } },
  },
  kernel = function(v)
    if v.layout == "separate" then
      return sweep.fill(ARRAYS, v, {
        parameters = each_member(v, "const float *__restrict__ in_${m}, float *__restrict__ out_${m},", "\n"),
        updates = each_member(v, ARRAY_UPDATE, "\n"),
      })
    end
    return sweep.fill(STRUCTS, v, {
      declarations = sweep.declare(record_type(v)), updates = each_member(v, "record.${m} += ${add};", "\n"),
    })
  end,
  job = job,
  report = function(records, page)
    page:variants(records, {
      title = "x + 10, y + 20, and so on; padding is not counted in GB/s",
      label = function(record) return ("%d, %s"):format(record.axes.members, LAYOUTS[record.axes.layout]) end,
    })
    for _, members in ipairs(figures.groups(records, "members")) do conclude(members.value, members.records, page) end
    local fewest = figures.where(records, { members = records[1].axes.members })
    local plain, aligned = figures.find(fewest, { layout = "plain" }), figures.find(fewest, { layout = "aligned" })
    if plain and aligned then explain_hit_rate(plain, aligned, figures.levels(records)[1], page) end
  end,
}
