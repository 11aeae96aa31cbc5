-- Kernels that claim 16 bytes of alignment, launched on pointers that do not have it.
local elementwise = require "elementwise"
local figures = require "figures"
local lowering = require "lowering"
local sweep = require "sweep"

local CARVED_AT = 1001 -- floats into the allocation

local CARVE = "in += " .. CARVED_AT .. "; // one allocation holds two arrays, and this is the second"

local UNUSED = [[
// The claim is made, but nothing here needs it.
const Packet &from = *(const Packet *)(in + first);
for (int k = 0; k < 4; k++) out[first + k] = op(((const volatile float *)from.lane)[k]);]]

---@type table<string, { label: string, in_offset?: integer, out_offset?: integer, first?: string, body?: string }>
local CASES = {
  honest = { label = "a true claim" },
  load = { label = "the input 4 bytes off", in_offset = 4 },
  store = { label = "the output 8 bytes off", out_offset = 8 },
  carved = { label = "an array carved from a pool", first = CARVE },
  unused = { label = "4 bytes off, read lane by lane", in_offset = 4, body = UNUSED },
}

local OUTCOMES = { ok = "right output", fault = "a fault", wrong = "garbled data" }

---@param v Variant
---@return Shape
local function shape(v)
  return { kernel = v.kernel, dtype = sweep.dtype("f32"), width = 4, claim = 16 }
end

---@param record Record
---@return string
local function label_of(record)
  return CASES[record.axes.case].label
end

---@param records Record[]
---@param page Page
local function conclude(records, page)
  local function with(status)
    return sweep.filter(records, function(record) return record.axes.case ~= "honest" and record.status == status end)
  end
  local function cases(status) return table.concat(sweep.map(with(status), label_of), "; ") end
  if #with("fault") > 0 then
    local errors = sweep.distinct(sweep.map(with("fault"), function(record) return record.reason end))
    page:finding("A false claim faults (%s) with: %s.%s", figures.list(errors), cases("fault"),
      #with("wrong") == 0 and " No case garbled data." or "")
  end
  if #with("wrong") > 0 then page:finding("A false claim garbles data, with no error, with: %s.", cases("wrong")) end
  for _, record in ipairs(with("ok")) do
    page:finding("A false claim goes unnoticed with: %s. That kernel loads %s; another compiler may widen it.",
      label_of(record), lowering.final(record, "ld"))
  end
end

---@type Study
return {
  question = "What happens when the claim is false?",
  order = 70,
  axes = { { name = "case", values = { "honest", "unused", "load", "store", "carved" } } },
  kernel = function(v)
    return elementwise.kernel(shape(v), { first = CASES[v.case].first, body = CASES[v.case].body })
  end,
  job = function(v)
    local job = elementwise.job(shape(v), CASES[v.case].in_offset, CASES[v.case].out_offset)
    if v.case == "carved" then
      job.buffers[1].extra, job.reference = CARVED_AT, ("out[i] = op(in[%d + i]);"):format(CARVED_AT)
    end
    job.may_fail, job.sizes = v.case ~= "honest", { "l2" }
    return job
  end,
  report = function(records, page)
    page:table("Four floats a thread, claiming 16 bytes", { "", "loads", "stores", "outcome" },
      sweep.map(records, function(record)
        return { { text = label_of(record), variant = record.name }, page.accesses(record, "ld"),
          page.accesses(record, "st"), { text = OUTCOMES[record.status] or record.status, variant = record.name,
            tone = record.status == "ok" and "good" or OUTCOMES[record.status] and "bad" or "dim" } }
      end))
    conclude(records, page)
  end,
}
