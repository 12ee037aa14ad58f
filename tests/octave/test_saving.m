function test_saving()
values = {single(rand(2, 3)), rand(1, 3) + 1i, int16(7), rand(2, 2, 2) > 0.5, zeros(0, 3)};
for format = {'-text', '-binary', '-hdf5', '-v6', '-v7'}
  for value = values
    [g, s, after] = deal(gpuArray(value{1})(:, :, :), struct('inner', gpuArray(value{1})), 5);
    save(format{1}, ['saved' format{1}], 'g', 's', 'after');
    loaded = load(['saved' format{1}]);
    assert(isgpuarray(loaded.g), format{1}(2) ~= 'v');
    compare(loaded.g, value{1});
    compare(loaded.s.inner, value{1});
    assert({class(g), loaded.after}, {'gpuArray', 5});
  end
  if ~strcmp(format{1}, '-hdf5')
    g = gpuArray(magic(3)) + 1;
    save(format{1}, 'one.mat', 'g');
    assert(ferry.read('one.mat'), magic(3) + 1);
  end
end
save('-ascii', 'table.txt', 'g');
assert(load('table.txt'), magic(3) + 1);
ferry.write('written.npy', g);
assert(ferry.read('written.npy'), magic(3) + 1);
end
