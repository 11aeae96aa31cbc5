-- The winners of the study `realign`, for its report and for the header's tuning table.
local figures = require "figures"
local sweep = require "sweep"

local tuning = {}

---One strategy, items and block, with a record for each dtype and pair of offsets.
---@alias Candidate { strategy: string, items: integer, block: integer, records: Record[] }

---@param record Record
---@return boolean
local function is_realign(record)
  return record.name:find("^realign_") ~= nil
end

---The study's records of elements with this size and alignment.
---@param records Record[]
---@param size integer
---@return Record[]
function tuning.of_size(records, size)
  local wanted = {}
  for _, dtype in ipairs(sweep.dtypes) do wanted[dtype.name] = dtype.size == size and dtype.align == size end
  return sweep.filter(records, function(record) return is_realign(record) and wanted[record.axes.dtype] end)
end

---@param records Record[]
---@return Candidate[]
function tuning.candidates(records)
  local function setting(record)
    return table.concat({ record.axes.strategy, record.axes.items, record.axes.block }, " ")
  end
  return sweep.map(figures.groups(records, setting), function(group)
    local axes = group.records[1].axes
    return { strategy = axes.strategy, items = axes.items, block = axes.block, records = group.records }
  end)
end

---The record at whose offsets a candidate is slowest. None unless all its runs are steady.
---@param candidate Candidate
---@param level string
---@return Record?
function tuning.worst(candidate, level)
  local ranked = figures.ranked(candidate.records, level)
  return #ranked == #candidate.records and ranked[#ranked] or nil
end

---The candidate whose worst case is best, among those that were timed in every case.
---@param records Record[] of one element size
---@param level string
---@return Candidate?
function tuning.winner(records, level)
  local candidates, cases, owner = tuning.candidates(records), 0, {}
  for _, candidate in ipairs(candidates) do cases = math.max(cases, #candidate.records) end
  local worst_cases = sweep.map(candidates, function(candidate)
    local worst = #candidate.records == cases and tuning.worst(candidate, level)
    if worst then owner[worst] = candidate end
    return worst
  end)
  return owner[figures.ranked(worst_cases, level)[1]]
end

return tuning
