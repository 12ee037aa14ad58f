function test_neighbours()
% MEX files and ferry.Array take a gpuArray where it lies.
warning('error', 'ferry:onHost');
ferry.mex(fullfile(fileparts(mfilename('fullpath')), 'doubled.c'));
for x = {single(rand(3, 4)), rand(2, 1, 3) + 1i, int16(5), zeros(0, 2)}
  pending = gpuArray(x{1}) + 1;
  [twice, isOnGpu] = doubled(pending);
  assert({class(twice), isOnGpu}, {'gpuArray', canUseGPU()});
  compare(twice, 2 * (x{1} + 1));
  % The memory that the call gave it outlives the call.
  compare(pending, x{1} + 1);

  d = ferry.Array(pending);
  same(d, x{1} + 1);
  back = gpuArray(d);
  d(:) = 0;
  assert(class(back), 'gpuArray');
  compare(back, x{1} + 1);
end
compare(doubled(gpuArray(magic(4))'), 2 * magic(4)');
assert(class(doubled(1:3)), 'ferry.Array');
refused(@() doubled(back, 'in place'), 'ferry:readOnly', 'must be a ferry.Array');
end
