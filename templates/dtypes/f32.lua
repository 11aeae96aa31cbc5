---@type Dtype
return {
  name = "f32", ctype = "float", size = 4, align = 4, order = 90,
  make = "float(int(r)) / 65536",
  op = "x * 2 + 1",
}
