---@type Dtype
return {
  name = "e4m3", ctype = "__nv_fp8_e4m3", size = 1, align = 1, order = 30,
  include = "cuda_fp8.h",
  make = "__nv_fp8_e4m3(float(r % 2048) / 16 - 64)",
  op = "__nv_fp8_e4m3(float(x) * 2 + 1)",
}
