function test_filling_up()
% When the GPU is full, every value that was made before can still be read.
a = ones(2 ^ 28, 1, 'gpuArray');
kept = {};
try
  for k = 1:1000
    kept{k} = a + k;
  end
catch failure
end
assert(failure.identifier, 'ferry:noMemory');
assert(cellfun(@(x) gather(x(end)), kept), 1 + (1:numel(kept)));
kept = {};
assert(gather(sum(a + 1)), 2 ^ 29);
end
