function test_files()
% test_octave.py has written from-python.h5, and reads what this writes.
x = reshape(int16(1:60), 3, 4, 5);
[y, spacing, unit] = ferry.read('from-python.h5', 'volume');
assert({y, spacing, unit}, {x, [2 1 0.5], 'um'});
assert(ferry.read('from-python.h5:halves'), single([0.5; 1.5]));
ferry.write('from-octave.tif', ferry.Array(x), 'spacing', spacing, 'unit', unit);

setenv('HOME', pwd());
for ending = {'tif', 'h5', 'zarr', 'npy', 'mat'}
  for values = {x, complex(single(x), 1), magic(4), uint8(7)}
    ferry.write(['~/100%s.' ending{1}], values{1});
    assert(ferry.read(['100%s.' ending{1}]), values{1});
  end
end
ferry.write('100%s.mat', x > 30, 'mask');
assert(load('100%s.mat'), struct('mask', x > 30, 'data', uint8(7)));

refused(@() ferry.read('none.tif'), 'ferry:ioFailed', 'none.tif');
refused(@() ferry.read('from-python.h5', 'other'), 'ferry:badArgument', '/volume');
refused(@() ferry.read(7), 'ferry:badArgument', 'text');
refused(@() ferry.write('x.tif', x, 'spacing', 1), 'ferry:badArgument', '3 dimensions');
refused(@() ferry.write('x.tif', x, 'pitch', 1), 'ferry:badArgument', 'spacing');
refused(@() ferry.write('x.tif', zeros(0, 3)), 'ferry:unsupported', 'TIFF');
assert(isempty(glob('.ferry-*')));
end
