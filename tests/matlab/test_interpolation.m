function test_interpolation()
methods = {'linear', 'nearest'};
for trial = 1:60
  dims = randi([2 7], 1, randi([2 3]));
  v = random_array(dims, 'double');
  d = ferry.Array(v);
  method = methods{randi(2)};
  queries = arrayfun(@(n) rand(3, 5) * (n + 1), dims, 'UniformOutput', false);
  queries{1}(1:2) = [1, dims(1)];
  same(interpn(d, queries{:}, method), interpn(v, queries{:}, method), 50);
  moved = cellfun(@(q) ferry.Array(q), queries, 'UniformOutput', false);
  same(interpn(d, moved{:}, method, -7), interpn(v, queries{:}, method, -7), 50);

  axes = arrayfun(@(n) cumsum(rand(1, n) + 0.5), dims, 'UniformOutput', false);
  grids = cell(size(axes));
  [grids{:}] = ndgrid(axes{:});
  expected = interpn(axes{:}, v, queries{:}, method);
  same(interpn(axes{:}, d, queries{:}, method), expected, 200);
  same(interpn(grids{:}, d, queries{:}, method), expected, 200);
end
v = random_array([4 5], 'complex single');
d = ferry.Array(v);
[i, j] = ndgrid(1:0.25:4, 1:0.25:5);
same(interpn(d, 2), complex(interpn(real(v), i, j), interpn(imag(v), i, j)), 10);
same(interpn(d, (1:4)', 1:5), v);
same(interpn(d, 2, 1:5), v(2, :));
same(interpn(ferry.Array([0 10 NaN]), [1.25; 2; 0.99]), [2.5; 10; NaN]);
same(interpn([1 2 4], ferry.Array([0 10 30]), 3), 20);
same(interpn(d, [], []), single([]));
refused(@() interpn(d, 1, 1, 'cubic'), 'ferry:unsupported', 'cubic');
refused(@() interpn(d, 1, 1, 1), 'ferry:badArgument', '3 arrays');
refused(@() interpn(d, ones(2), ones(3)), 'ferry:shapeMismatch', 'one size');
refused(@() interpn([1 3 2 4], 1:5, d, 1, 1), 'ferry:badArgument', 'X1');
refused(@() interpn(ferry.zeros(2, 2, 2, 2), 1, 1, 1, 1), 'ferry:unsupported', 'limit');
same(interpn(ferry.Array(ones(1, 2, 2))), ones(1, 3, 3));
same(interpn(ferry.Array(cat(3, 0, 2))), cat(3, 0, 1, 2));
end
