---@type Dtype
return {
  name = "u8", ctype = "unsigned char", size = 1, align = 1, order = 10,
  make = "r % 256",
  op = "x * 2 + 1",
}
