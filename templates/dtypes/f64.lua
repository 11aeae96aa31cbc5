---@type Dtype
return {
  name = "f64", ctype = "double", size = 8, align = 8, order = 110,
  make = "double(int(r)) / 3",
  op = "x * 2 + 1",
}
