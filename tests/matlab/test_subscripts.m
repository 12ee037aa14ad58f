function test_subscripts()
for trial = 1:500
  h = random_array();
  d = ferry.Array(h);
  subs = random_subscripts(size(h));
  same(d(subs{:}), h(subs{:}));

  value = random_array(size(h(subs{:})), class(h));
  if rand() < 0.3
    value = random_array([1 1], class(h));
  elseif isempty(value)
    continue
  end
  h(subs{:}) = value;
  if rand() < 0.5
    value = ferry.Array(value);
  end
  d(subs{:}) = value;
  same(d, h);
end

h = reshape(1:60, 3, 4, 5);
d = ferry.Array(h);
same(d(end, end - 1, 2:end), h(end, end - 1, 2:end));
same(d(2, end), h(2, end));
same(d(end:-7:1), h(end:-7:1));
same(d(:, :, :, end), h);
same(d([]), h([]));
same(d(), h);
same(d(uint8(3):-1:1, [4 1]), h(3:-1:1, [4 1]));

d(end:-1:1) = d;
same(d, reshape(60:-1:1, 3, 4, 5));
d(2, :, 1) = [1; 2; 3; 4i];
same(d(2, :, 1), [1, 2, 3, 4i]);
bytes = ferry.zeros(1, 4, 'uint8');
bytes(:) = [-1, 300, 2.5, NaN];
same(bytes, uint8([0 255 3 0]));

refused(@() d(4, 1, 1), 'ferry:outOfRange', ...
      'subscript 1 reaches 4, but that dimension has length 3');
refused(@() d(1, 1, 1, 2), 'ferry:outOfRange', 'subscript 4');
refused(@() d(1, 0), 'ferry:badArgument', 'subscript 2 must be a whole number from 1 up, not 0');
refused(@() d(1:0.5:2), 'ferry:badArgument', 'not 1.5');
refused(@() d(NaN), 'ferry:badArgument', 'not NaN');
refused(@() d([1 2 4]), 'ferry:unsupported', 'not a range');
refused(@() d([2 2]), 'ferry:unsupported', 'not a range');
refused(@() d([1 3; 2 4]), 'ferry:unsupported', 'not a range');
refused(@() d(h > 3), 'ferry:unsupported', 'class logical');
refused(@() d(d), 'ferry:unsupported', 'class ferry.Array');
refused(@() d{1}, 'ferry:unsupported', 'parentheses');
refused(@() d.Handle, 'ferry:unsupported', 'parentheses');
before = gather(d);
refused(@() assign(d, {1:2, 1:3}, ones(3, 2)), 'ferry:shapeMismatch', ...
      'left side is 2x3, but the right side is 3x2');
refused(@() assign(d, {61}, 1), 'ferry:outOfRange', 'reaches 61');
refused(@() assign(d, {1}, 'a'), 'ferry:typeMismatch', 'char');
refused(@() assign(d, {1}, []), 'ferry:unsupported', 'deleted');
refused(@() assign(bytes, {1}, 1i), 'ferry:typeMismatch', 'single or double');
refused(@() remove(d), 'ferry:unsupported', 'deleted');
same(d, before);
end

function assign(d, subs, value)
d(subs{:}) = value;
end

function remove(d)
d(1, :, :) = [];
end

function subs = random_subscripts(dims)
n = randi(numel(dims) + 1);
dims = [dims, 1, 1];
dims = [dims(1:n - 1), prod(dims(n:end))];
subs = repmat({':'}, 1, n);
for k = find(rand(1, n) < 0.8 & dims > 0)
  ends = randi(dims(k), 1, 2);
  step = randi(3) * (1 - 2 * xor(ends(1) > ends(2), rand() < 0.05));
  subs{k} = ends(1):step:ends(2);
  if rand() < 0.2
    subs{k} = subs{k}';
  end
end
end
