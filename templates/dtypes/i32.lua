---@type Dtype
return {
  name = "i32", ctype = "int", size = 4, align = 4, order = 80,
  make = "int(r) / 4",
  op = "x * 2 + 1",
}
