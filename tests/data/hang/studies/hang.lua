-- A kernel that outlasts a one-second time-out, and then ends by itself.
local elementwise = require "elementwise"
local sweep = require "sweep"

local WAIT = "if (n == 7) for (long long start = clock64(); clock64() - start < 4000000000ll;) {}"

local function shape(v)
  return { kernel = v.kernel, dtype = sweep.dtype("f32"), width = 4, claim = 16 }
end

return {
  question = "Does the sweep go on after a time-out?",
  axes = { { name = "pace", values = { "slow", "quick" } } },
  kernel = function(v) return elementwise.kernel(shape(v), { first = v.pace == "slow" and WAIT or nil }) end,
  job = function(v) return elementwise.job(shape(v)) end,
}
