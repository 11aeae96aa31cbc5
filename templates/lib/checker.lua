-- The kernels that verify a variant: its inputs, its plain reference, and the comparison.
local sweep = require "sweep"

local checker = {}

-- The finishing steps of SplitMix64.
local SCRAMBLE = [[
static __device__ unsigned long long scramble(unsigned long long x) {
  x = (x + 1) * 0x9e3779b97f4a7c15ull;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9ull;
  x = (x ^ x >> 27) * 0x94d049bb133111ebull;
  return x ^ x >> 31;
}
]]

local EACH_INDEX = [[
for (size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x; i < ${count};
     i += gridDim.x * (size_t)blockDim.x)]]

local SUPPORT = [[
struct alignas(16) Block { unsigned long long low, high; };

${scramble}
// Poison differs from place to place, so a kernel that copies one guard band to another shows.
extern "C" __global__ void support_poison(Block *blocks, size_t count, size_t seed) {
  ${each}
    blocks[i] = Block{scramble(2 * i + (seed << 48)), scramble(2 * i + 1 + (seed << 48))};
}

extern "C" __global__ void support_compare(const Block *actual, const Block *expected, size_t count,
                                           unsigned long long *first_different_byte) {
  ${each} {
    Block a = actual[i], b = expected[i];
    unsigned long long low = a.low ^ b.low, high = a.high ^ b.high;
    if (low | high) {
      atomicMin(first_different_byte, 16 * i + (low ? __ffsll(low) - 1 : __ffsll(high) + 63) / 8);
      return;
    }
  }
}

extern "C" __global__ void support_digest(const unsigned char *bytes, size_t count,
                                          unsigned long long *digest) {
  unsigned long long sum = 0;
  ${each}
    sum += scramble(i << 8 | bytes[i]);
  atomicAdd(digest, sum);
}

// Long gaps between two readings of the clock are turns that another process took.
extern "C" __global__ void support_watch(long long cycles, long long *lost_cycles) {
  long long start = clock64(), last = start, lost = 0;
  while (last - start < cycles) {
    long long now = clock64();
    if (now - last > cycles / 100) lost += now - last;
    last = now;
  }
  *lost_cycles = lost;
}

// The ceiling.
extern "C" __global__ void support_copy(const Block *__restrict__ in, Block *__restrict__ out,
                                        size_t count) {
  size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
  if (i < count) out[i] = in[i];
}
]]

local REFERENCE = [[
${declarations}
${scramble}
${helpers}
extern "C" __global__ void CHECKER(${buffers}, size_t n${scalars}) {
  ${each} {
    ${reference}
  }
}
]]

local FILL = [[
extern "C" __global__ void CHECKER_fill${index}(${dtype.ctype} *elements, size_t count, size_t n${scalars}) {
  ${each} {
    unsigned r = scramble(i + (${index}ull << 56));
    elements[i] = ${make};
  }
}
]]

-- Where the dtype calls two elements equal, their bytes are made so before they are compared.
local SETTLE = [[
extern "C" __global__ void CHECKER_settle${index}(const ${dtype.ctype} *actual, ${dtype.ctype} *expected,
                                                  size_t count) {
  ${each} {
    const ${dtype.ctype} &a = actual[i], &b = expected[i];
    if (${dtype.equal})
      for (size_t k = 0; k < sizeof a; k++) ((char *)&expected[i])[k] = ((const char *)&a)[k];
  }
}
]]

local EACH_ELEMENT = { each = sweep.fill(EACH_INDEX, { count = "count" }), scramble = SCRAMBLE }
local EACH_ITEM = { each = sweep.fill(EACH_INDEX, { count = "n" }), scramble = SCRAMBLE }

---@return { name: string, source: string }
function checker.support()
  return { name = "support", source = sweep.fill(SUPPORT, EACH_ELEMENT) }
end

---Jobs with the same checks share one compilation, so the name comes from the text (FNV-1a).
---@type table<string, string>
local names = setmetatable({}, { __index = function(known, source)
  local hash = 0xcbf29ce484222325
  for position = 1, #source do hash = (hash ~ source:byte(position)) * 0x100000001b3 end
  known[source] = ("check_%016x"):format(hash)
  return known[source]
end })

---@param buffer Buffer
---@return string
local function parameter(buffer)
  return ((buffer.role or "in") == "in" and "const " or "") .. buffer.dtype.ctype .. " *" .. buffer.name
end

---An input without `make` keeps its poison, which is random bits.
---@param job Job
---@return { name: string, source: string, fill: table<integer, boolean>, settle: table<integer, boolean> }
function checker.for_job(job)
  local scalars = table.concat(sweep.map(job.scalars or {}, function(scalar) return ", size_t " .. scalar.name end))
  local parts = { sweep.fill(REFERENCE, EACH_ITEM, {
    declarations = sweep.declare(table.unpack(sweep.map(job.buffers, function(buffer) return buffer.dtype end))),
    buffers = table.concat(sweep.map(job.buffers, parameter), ", "),
    helpers = job.helpers or "", scalars = scalars, reference = job.reference,
  }) }
  local fill, settle = {}, {}
  for index, buffer in ipairs(job.buffers) do
    local scope = { index = index - 1, scalars = scalars, dtype = buffer.dtype }
    scope.make = buffer.make or buffer.dtype.make
    fill[index] = buffer.role ~= "out" and scope.make ~= nil
    settle[index] = (buffer.role or "in") ~= "in" and buffer.dtype.equal ~= nil
    if fill[index] then parts[#parts + 1] = sweep.fill(FILL, EACH_ELEMENT, scope) end
    if settle[index] then parts[#parts + 1] = sweep.fill(SETTLE, EACH_ELEMENT, scope) end
  end
  local source = table.concat(parts, "\n")
  local name = names[source]
  return { name = name, source = source:gsub("void CHECKER", "void " .. name), fill = fill, settle = settle }
end

return checker
