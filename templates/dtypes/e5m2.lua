---@type Dtype
return {
  name = "e5m2", ctype = "__nv_fp8_e5m2", size = 1, align = 1, order = 40,
  include = "cuda_fp8.h",
  make = "__nv_fp8_e5m2(float(r % 2048) / 16 - 64)",
  op = "__nv_fp8_e5m2(float(x) * 2 + 1)",
}
