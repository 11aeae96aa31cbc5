---@type Dtype
return {
  name = "i16", ctype = "short", size = 2, align = 2, order = 50,
  make = "int(r % 32768) - 16384",
  op = "x * 2 + 1",
}
