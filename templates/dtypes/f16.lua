---@type Dtype
return {
  name = "f16", ctype = "__half", size = 2, align = 2, order = 60,
  include = "cuda_fp16.h",
  make = "__half(float(r % 65536) / 64 - 512)",
  op = "x * __half(2.0f) + __half(1.0f)",
}
