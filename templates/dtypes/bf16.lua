---@type Dtype
return {
  name = "bf16", ctype = "__nv_bfloat16", size = 2, align = 2, order = 70,
  include = "cuda_bf16.h",
  make = "__nv_bfloat16(float(r % 65536) / 64 - 512)",
  op = "__nv_bfloat16(float(x) * 2 + 1)",
}
