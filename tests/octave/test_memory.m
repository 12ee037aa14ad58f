function test_memory()
% Values, pending work, and running out.
a = gpuArray(1:6);
[b, pending, part] = deal(a, a + 1, a(2:end));
b(1) = 0;
a(2) = -2;
assert(cellfun(@gather, {a, b, pending, part}, 'UniformOutput', false), {[1 -2 3:6], [0 2:6], 2:7, 2:6});

% An array that nothing shares is changed where it lies.
big = zeros(300, 'gpuArray');
before = address(big);
big(7) = 1;
big(:, 2) = big(:, 1) + 1;
big([9 3 1]) = 1:3;
s.big = big;
clear big
s.big(2:end, :) = s.big(1:end - 1, :) / 2;
assert(address(s.big), before);

% Neither a long chain nor a small part keeps its arrays alive.
bytes = 2 ^ 26;
used = usedBytes();
[total, parts] = deal(0, {});
for k = 1:24
  term = ones(bytes / 8, 1, 'gpuArray');
  total = total + term;
  parts{k} = term(1:9);
end
assert(usedBytes() - used < 7 * bytes);
assert(gather(total(end)), 24);

% The statement that asks for too much is the one that fails.
long = ones(1e6, 1, 'gpuArray');
refused(@() zeros(1e6, 'gpuArray'), 'ferry:noMemory', 'out of memory');
refused(@() long + long', 'ferry:noMemory', 'out of memory');
refused(@() long(:, ones(1, 1e6)), 'ferry:noMemory', 'out of memory');
refused(@() subsasgn(long, substruct('()', {1e12}), 1), 'ferry:noMemory', 'out of memory');
assert(gather(sum(long)), 1e6);

device = gpuDevice(1);
wait(device);
assert(existsOnGPU(a) && device.AvailableMemory <= device.TotalMemory);
reset(device);
assert(~existsOnGPU(a));
refused(@() a + 1, 'ferry:wasReset', 'reset');
compare(gpuArray(1:2) * 2, [2 4]);
end

function bytes = address(g)
bytes = __gpuArray__('view', g)(1:8);
end

function bytes = usedBytes()
% Asking empties Ferry's cache.
bytes = -gpuDevice().AvailableMemory;
if ~canUseGPU()
  bytes = 4096 * sscanf(fileread('/proc/self/statm'), '%d')(2);
end
end
