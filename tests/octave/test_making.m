function test_making()
model = gpuArray(int16(1));
for call = {{@zeros}, {@ones, 2}, {@zeros, [2 0 3]}, {@ones, 2, 3, 'uint8'}, {@Inf, 1, 2, 'single'}, ...
            {@nan, -1, 2}, {@true, 2, 1}, {@false, 3}, {@eye, 2, 3}, {@eye, 3, 'single'}}
  [f, args] = deal(call{1}{1}, call{1}(2:end));
  assert(class(f(args{:}, 'gpuArray')), 'gpuArray');
  compare(f(args{:}, 'gpuArray'), full(f(args{:})));
  assert(class(f(args{:})), class(gather(f(args{:}, 'gpuArray'))));
end
compare(ones(2, 1, 'like', model), ones(2, 1, 'int16'));
compare(zeros(size(model), class(model)), 0);
compare(gpuArray.zeros(2, 'single')(:), zeros(4, 1, 'single'));
assert({class(cast(single(1), class(model))), class(cast(1, 'int8'))}, {'gpuArray', 'int8'});
validateattributes(model, {'gpuArray'}, {'positive'});
assert(class(zeros(gpuArray(2))), 'double');
assert({isgpuarray(model), isgpuarray(1), existsOnGPU(model), classUnderlying(model), underlyingType(1)}, ...
       {true, false, true, 'int16', 'double'});
assert(isaUnderlying(model, 'integer') && isUnderlyingType(model, 'int16') && ~isa(model, 'int16'));
[a, b] = gather(model, 'text');
assert({a, b}, {int16(1), 'text'});
assert(iscomplex(gather(gpuArray(complex(1, 0)))));

% The numbers have their distribution and no pattern, and follow Octave's seed.
n = 1e6;
for type = {'single', 'double'}
  u = double(gather(rand(n, 1, type{1}, 'gpuArray')));
  assert(all(u > 0 & u < 1) && max(abs(sort(u) - (1:n)' / n)) < 2.5e-3);
  assert(abs(corr(u(1:end - 1), u(2:end))) < 5e-3);
  g = double(gather(randn(n, 1, type{1}, 'gpuArray')));
  assert(max(abs(erfc(-sort(g) / sqrt(2)) / 2 - (1:n)' / n)) < 2.5e-3);
end
z = randn(n, 1, 'like', gpuArray(1i));
assert(gather([meansq(gather(real(z))), sumsq(z) / n]), [0.5 1], 0.01);
rand('state', 3);
drawn = {rand(9, 'gpuArray'), rand(9, 'gpuArray')};
rand('state', 3);
assert(isequal(drawn{1}, rand(9, 'gpuArray')) && ~any(drawn{1}(:) == drawn{2}(:)));
assert(unique(gather(randi([-2 3], 99, 'like', model)))', int16(-2:3));

x = [1 2 3; 4 5 6];
compare(padarray(gpuArray(x), [1 0], 9, 'pre'), [9 9 9; x]);
compare(padarray(gpuArray(x), [0 2], 'symmetric'), x(:, [2 1 1 2 3 3 2]));
compare(padarray(gpuArray(x), [0 4], 'circular', 'post'), x(:, [1 2 3 1 2 3 1]));
compare(padarray(gpuArray(x), 1, 'replicate'), x([1 1 2 2], :));
compare(padarray(gpuArray(x), [0 2], 'reflect'), x(:, [3 2 1 2 3 2 1]));
compare(padarray(gpuArray(x), [0 0 1], 'post'), cat(3, x, 0 * x));

% MATLAB's forms, which Octave lacks.
cube = round(99 * rand(3, 4, 5));
compare(sum(gpuArray(cube), 'all'), sum(cube(:)));
compare(max(gpuArray(cube), [], [1 3]), max(max(cube, [], 1), [], 3));
compare(prod(gpuArray(cube), [1 2]), prod(prod(cube)), 64);
compare(ifftn(fftn(gpuArray(cube)), 'symmetric'), cube, -16);
compare(ifft(fft(gpuArray(cube), [], 2), [], 2, 'symmetric'), cube, -16);
assert(isreal(ifft2(fft2(gpuArray(cube)) .* fft2(cube))) && iscomplex(ifft(fft(gpuArray(cube + 1e-9i)))));

refused(@() gpuArray({1}), 'ferry:typeMismatch', 'cell');
refused(@() gpuArray(sparse(1)), 'ferry:typeMismatch', 'sparse');
refused(@() gpuArray(ones(2 * ones(1, 9))), 'ferry:outOfRange', 'limit is 8');
refused(@() gpuArray(x) + [1 2], 'Octave:nonconformant-args', '2x3');
refused(@() gpuArray(x)(7), 'Octave:index-out-of-bounds', '7');
refused(@() cat(1, gpuArray(x), 1), '', '2x3 vs 1x1');
refused(@() gpuDevice(99), 'ferry:noDevice', 'from 1');
end
