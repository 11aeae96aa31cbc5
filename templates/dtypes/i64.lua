---@type Dtype
return {
  name = "i64", ctype = "long long", size = 8, align = 8, order = 100,
  make = "int(r) * 1000000007ll",
  op = "x * 2 + 1",
}
