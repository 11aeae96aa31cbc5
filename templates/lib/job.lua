-- Turns the job that a study describes into the complete one that runner/gpu/job.c reads.
local checker = require "checker"
local schema = require "schema"
local sweep = require "sweep"

---@class Device
---@field pitch_alignment integer cuMemAllocPitch rounds a row up to this many bytes
---@field l2_bytes integer
---@field multiprocessors integer

---@class Buffer
---@field name string
---@field dtype Dtype
---@field role? "in"|"out"|"inout" default "in"
---@field per_item? number elements for each of the n items; default 1
---@field extra? integer elements besides: padding, or a whole table when per_item is 0
---@field offset? integer bytes past a 256-byte boundary
---@field claim? integer the alignment that the kernel relies on
---@field make? string replaces the dtype's; may also use the element's index `i`, `n` and the scalars

---@alias Size "l2"|"dram"|{ items: integer, level?: string }

---The kernel's parameters are the buffers, then `size_t n`, then each scalar as a size_t.
---@class Job
---@field buffers Buffer[]
---@field reference string plain CUDA that computes item `i`
---@field helpers? string CUDA that `reference` and `make` use
---@field scalars? { name: string, value: integer }[]
---@field per_thread? integer items; default 1
---@field block? integer threads; default 256
---@field spare_blocks? integer launched beyond those that cover n
---@field bytes_per_item? number read plus written; by default what the buffers hold
---@field sizes? Size[] default { "l2", "dram" }
---@field may_fail? boolean launch even with a false claim, and take a fault or wrong output as an answer

local optional, of_type, integer = schema.optional, schema.of_type, schema.integer
local MOST_PARAMETERS = 15

---@type Kind
local AMOUNT = { "a number from 0 to 1e9", function(value)
  return type(value) == "number" and value >= 0 and value <= 1e9
end }

local BUFFER = {
  name = schema.identifier,
  dtype = of_type("table"),
  role = optional(schema.one_of("in", "out", "inout")),
  per_item = optional(AMOUNT),
  extra = optional(integer(0, 1 << 40)),
  offset = optional(integer(0, 1 << 20)),
  claim = optional(schema.power_of_two),
  make = optional(of_type("string")),
}

local JOB = {
  buffers = schema.list_of(of_type("table")),
  reference = of_type("string"),
  helpers = optional(of_type("string")),
  scalars = optional(of_type("table")),
  per_thread = optional(integer(1, 1 << 20)),
  block = optional(integer(1, 1024)),
  spare_blocks = optional(integer(0, 1 << 20)),
  bytes_per_item = optional(AMOUNT),
  sizes = optional(of_type("table")),
  may_fail = optional(of_type("boolean")),
}

local SCALAR = { name = schema.identifier, value = integer(0, math.maxinteger) }
local FIXED_SIZE = { items = integer(1, 1 << 40), level = optional(schema.one_of("l1", "l2", "dram")) }

---Stands in when no GPU runs the job, so that its claims are still checked.
---@type Device
local NO_DEVICE = { pitch_alignment = 512, l2_bytes = 32 << 20, multiprocessors = 128 }

---@param job Job
local function check(job)
  schema.check("a job", job, JOB)
  local outputs, growing = 0, 0
  for _, buffer in ipairs(job.buffers) do
    schema.check("a buffer", buffer, BUFFER)
    schema.check_dtype(buffer.dtype)
    if (buffer.role or "in") ~= "in" then outputs = outputs + 1 end
    if buffer.per_item ~= 0 then growing = growing + 1 end
  end
  for _, scalar in ipairs(job.scalars or {}) do schema.check("a scalar", scalar, SCALAR) end
  if outputs == 0 then schema.reject("buffers", "no buffer has the role \"out\" or \"inout\"") end
  if growing == 0 then schema.reject("buffers", "every buffer has per_item = 0") end
  if #job.buffers + #(job.scalars or {}) > MOST_PARAMETERS then
    schema.reject("buffers", "a job has at most " .. MOST_PARAMETERS .. " buffers and scalars")
  end
end

---@param size Size
---@return { items?: integer, level?: string }
local function complete_size(size)
  if size == "l2" or size == "dram" then return { level = size } end
  schema.check('a size other than "l2" or "dram"', size, FIXED_SIZE)
  return size --[[@as table]]
end

---@param job Job
---@return string? reason
local function broken_claim(job)
  for _, buffer in ipairs(job.buffers) do
    local claim = math.max(buffer.dtype.align, not job.may_fail and buffer.claim or 1)
    if (buffer.offset or 0) % claim ~= 0 then
      return ("`%s` starts at offset %d, which breaks its claim of %d bytes"):format(buffer.name, buffer.offset, claim)
    end
  end
  return nil
end

---@param describe fun(v: Variant, device: Device): Job
---@param variant Variant
---@param device? Device
---@return table
return function(describe, variant, device)
  local job = describe(variant, device or NO_DEVICE)
  check(job)
  local checks = checker.for_job(job)
  local moved = 0
  local buffers = sweep.map(job.buffers, function(buffer, index)
    local role, per_item = buffer.role or "in", buffer.per_item or 1
    moved = moved + per_item * buffer.dtype.size * (role == "inout" and 2 or 1)
    return {
      name = buffer.name, element_bytes = buffer.dtype.size, per_item = per_item, extra = buffer.extra or 0,
      claim = math.max(buffer.claim or 1, buffer.dtype.align),
      offset = buffer.offset or 0, output = role ~= "in", fill = checks.fill[index], settle = checks.settle[index],
    }
  end)
  return {
    buffers = buffers,
    scalars = sweep.map(job.scalars or {}, function(scalar) return scalar.value end),
    sizes = sweep.map(job.sizes or { "l2", "dram" }, complete_size),
    per_thread = job.per_thread or 1,
    block = job.block or 256,
    spare_blocks = job.spare_blocks or 0,
    bytes_per_item = job.bytes_per_item or moved,
    may_fail = job.may_fail or false,
    skip = broken_claim(job),
    checker = { name = checks.name, source = checks.source },
  }
end
