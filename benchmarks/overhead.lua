-- A workload for overhead.py: calls, tables, closures, strings, sorting and garbage.
local function fibonacci(n) return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2) end

local function tree(depth) return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) } end
local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end

local function primes(limit)
  local composite, count = {}, 0
  for n = 2, limit do
    if not composite[n] then
      count = count + 1
      for multiple = n * 2, limit, n do composite[multiple] = true end
    end
  end
  return count
end

local function words(count)
  local list, seen, distinct = {}, {}, 0
  for n = 1, count do list[n] = string.format("w%d", n * 7919 % 5003) end
  table.sort(list, function(a, b) return a > b end)
  for word in table.concat(list, " "):upper():gmatch("%w+") do
    if not seen[word] then seen[word], distinct = true, distinct + 1 end
  end
  return distinct
end

local nodes = 0
for _ = 1, 20 do nodes = nodes + size(tree(14)) end
assert(fibonacci(31) == 1346269 and nodes == 655340 and primes(1000000) == 78498 and words(100000) == 5003)
