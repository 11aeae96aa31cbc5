---@type Dtype
return {
  name = "i8", ctype = "signed char", size = 1, align = 1, order = 20,
  make = "int(r % 128) - 64",
  op = "x * 2 + 1",
}
