-- A copy with one planted flaw each, which verification must catch.
local sweep = require "sweep"

local FLAWS = {
  none = "if (i < n) out[i] = in[i];",
  wrong = "if (i < n) out[i] = in[i] + (i == 5);",
  unwritten = "if (i < n / 4 * 4) out[i] = in[i];",
  past_end = "if (i <= n) out[i] = in[i];",
  before_start = "if (i < n) out[i] = in[i];\n  if (i == 0) out[-1] = 0;",
  input = "if (i < n) out[i] = in[i];\n  if (i == 2) in[i] = ~in[i];",
  only_large = "if (i < n) out[i] = in[i] + (i == 200000);",
}

return {
  question = "Is each flaw caught?",
  axes = {
    { name = "flaw", values = { "wrong", "unwritten", "past_end", "before_start", "input", "only_large", "none" } },
  },
  kernel = function(v)
    return sweep.fill([[
extern "C" __global__ void ${kernel}(unsigned *in, unsigned *out, size_t n) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  ${body}
}
]], v, { body = FLAWS[v.flaw] })
  end,
  job = function()
    local word = { name = "word", ctype = "unsigned", size = 4, align = 4 }
    return {
      buffers = { { name = "in", dtype = word }, { name = "out", dtype = word, role = "out" } },
      reference = "out[i] = in[i];",
    }
  end,
}
