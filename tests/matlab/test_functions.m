function test_functions()
classes = {'double', 'single', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', ...
      'uint64', 'logical'};
for trial = 1:200
  h = random_array();
  d = ferry.Array(h);
  same(d, h);
  order = randperm(ndims(h) + randi([0 1]));
  same(permute(d, order), permute(h, order));
  same(reshape(d, fliplr(size(h))), reshape(h, fliplr(size(h))));
  same(reshape(d, 1, 1, []), reshape(h, 1, 1, []));
  same(flip(d), flip(h));
  dim = randi(6);
  same(flip(d, dim), flip(h, dim));
  assert({size(d, dim), length(d), isempty(d)}, {size(h, dim), length(h), isempty(h)});
  assert(nthargout(1:2, @size, d), nthargout(1:2, @size, h));
  name = classes{randi(2 + 9 * isreal(h))};
  same(cast(d, name), feval(name, h));
  if isfloat(h)
    same(real(d), real(h));
    same(imag(d), imag(h));
  end
  if ~isempty(h)
    check_padding(d, h);
  end
end

same(ferry.zeros(), 0);
same(ferry.zeros(3), zeros(3));
same(ferry.zeros([2 3 1], 'int16'), zeros(2, 3, 'int16'));
same(ferry.zeros(2, -1, 'single'), zeros(2, 0, 'single'));
assert(~isreal(ferry.zeros(2, 'like', single(1i))));
d = ferry.Array([1.5 2]);
same(cast(d, 'like', ferry.Array(int8(1))), int8([2 2]));
assert(cast(d, 'like', int8(1)), int8([2 2]));
same(padarray(d, 1, 2i, 'pre'), [2i 2i; 1.5 2]);
same(padarray(ferry.Array(int64(1)), [0 1], intmax('int64') - 1, 'post'), [1, intmax('int64') - 1]);
assert(any(strfind(evalc('d'), '1x2 double ferry.Array on')));

refused(@() ferry.Array('text'), 'ferry:typeMismatch', 'char');
refused(@() ferry.Array({1}), 'ferry:typeMismatch', 'cell');
refused(@() ferry.Array(speye(2)), 'ferry:unsupported', 'sparse');
refused(@() ferry.Array(ones(2 * ones(1, 9))), 'ferry:outOfRange', 'the limit is 8');
refused(@() ferry.zeros(2, 'half'), 'ferry:typeMismatch', 'half');
refused(@() ferry.zeros(2.5), 'ferry:badArgument', '2.5');
refused(@() ferry.zeros(1e7, 1e7), 'ferry:noMemory', 'cannot allocate');
refused(@() ferry.zeros(1e30, 1e30), 'ferry:badArgument', 'too large');
refused(@() permute(d, [1 1]), 'ferry:badArgument', 'once');
refused(@() reshape(d, 3, []), 'ferry:shapeMismatch', 'cannot reshape 1x2');
refused(@() padarray(d, 1, 'mirror'), 'ferry:badArgument', 'replicate');
refused(@() padarray(d, -1), 'ferry:badArgument', 'from 0 up');
refused(@() cast(ferry.Array(1i), 'int8'), 'ferry:typeMismatch', 'complex');

for name = {'gather', 'copy', 'size', 'ndims', 'numel', 'underlyingType', 'disp', 'permute', ...
            'reshape', 'flip', 'cast', 'padarray', 'fft', 'ifft', 'fftn', 'ifftn', 'interpn'}
  assert(any(strfind(help(['ferry.Array.' name{1}]), [name{1} '('])), name{1});
end
for name = {'ferry.Array', 'ferry.zeros', 'ferry.fftstack', 'ferry.mex'}
  assert(any(strfind(help(name{1}), [name{1} '('])), name{1});
end
end

function check_padding(d, h)
padsize = randi([0 9], 1, randi(3));
directions = {'pre', 'post', 'both'};
methods = {1, 'replicate', 'circular', 'symmetric'};
[direction, method] = deal(randi(3), randi(4));
subs = repmat({':'}, 1, max(ndims(h), numel(padsize)));
inside = subs;
for k = 1:numel(padsize)
  n = size(h, k);
  at = -padsize(k) * (direction ~= 2):n - 1 + padsize(k) * (direction ~= 1);
  choices = {0 * at, min(max(at, 0), n - 1), mod(at, n), min(mod(at, 2 * n), mod(-1 - at, 2 * n))};
  subs{k} = 1 + choices{method};
  inside{k} = at >= 0 & at < n;
end
expected = h(subs{:});
if method == 1
  expected(:) = true;
  expected(inside{:}) = h;
end
same(padarray(d, padsize, methods{method}, directions{direction}), expected);
end
