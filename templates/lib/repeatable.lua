-- Makes a template's output depend on its input alone. Lua seeds both of these anew in each process.
math.randomseed(0)

---Walks a table in the order of its keys.
---@param subject table
---@return fun(): any, any
function _G.pairs(subject)
  local keys = {}
  for key in next, subject do keys[#keys + 1] = key end
  table.sort(keys, function(a, b)
    local kind = type(a)
    if kind ~= type(b) then return kind < type(b) end
    return (kind == "string" or kind == "number") and a < b
  end)
  local position = 0
  return function()
    position = position + 1
    return keys[position], subject[keys[position]]
  end
end

return true
