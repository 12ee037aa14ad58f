function test_on_host()
% Any other function gives Octave's answer, and one warning that names it.
x = single(magic(4)) + eye(4);
g = gpuArray(x);
for name = {'median', 'sort', 'inv', 'gamma', 'unique', 'tril', 'cummax', 'expm', 'mode', 'eps'}
  lastwarn('');
  evalc('got = feval(name{1}, g);');
  [message, id] = lastwarn();
  assert({id, any(strfind(message, name{1}))}, {'ferry:onHost', true});
  assert(class(got), 'gpuArray');
  compare(got, feval(name{1}, x));
  assert(evalc('feval(name{1}, g);'), '');
end
assert(any(strfind(evalc('g \ g;'), 'mldivide')));

% Text needs no warning.
assert(evalc('disp(g), printf("%g", g), s = num2str(g), for k = 1:g(2), k, end'), ...
       evalc('disp(x), printf("%g", x), s = num2str(x), for k = 1:x(2), k, end'));
for y = {x, 3, [], int8(1:3), true, 1i * ones(2, 2, 2)}
  assert(evalc('s = gpuArray(y{1}), c = {s}'), evalc('s = y{1}, c = {s}'));
end

% cellfun and builtin have their own ways to find a function.
warning('off', 'all');
names = {'sort', 'cumsum', 'sum', 'max', 'nnz', 'diag', 'find', 'fft', 'det', 'any', 'num2cell', ...
         'sparse', 'issorted', 'mean', 'median', 'unique', 'horzcat', 'isna'};
for name = names
  for y = {x, int16(x), x > 5, x + 1i, 3}
    wanted = cellfun(name{1}, y, 'UniformOutput', false, 'ErrorHandler', @(varargin) 'failed');
    got = cellfun(name{1}, {gpuArray(y{1})}, 'UniformOutput', false, 'ErrorHandler', @(varargin) 'failed');
    compare(got{1}, wanted{1}, -8);
  end
end
compare(cellfun(@mean, {g}, 'UniformOutput', false){1}, mean(x));
compare(builtin('cat', 2, g, g), [x, x]);
compare(builtin('any', g > 14), any(x > 14));

[values, order] = sort(g(:), 'descend');
compare(values, x(gather(order)));
compare(cellfun(@(y) sum(y(:)), {g, 2 * g}), single([140 280]));
compare(sparse(eye(4)) * double(g), double(x));
assert(['ab', gpuArray(99)], 'abc');
assert(cellfun(@class, [{1}, g], 'UniformOutput', false), {'double', 'gpuArray'});

% arrayfun cannot take all elements at once where one's value, or chance, decides.
compare(arrayfun(@(x, y) merge(x > y, x, y), g, single(5)), max(x, 5));
compare(arrayfun(@(k) sum(x(1:k)), gpuArray(1:3)), cumsum(x(1:3)));
compare(arrayfun(@(y) sum(y * x(:, 1)), g), x * sum(x(:, 1)));
compare(arrayfun(@(y) y + numel(y) + sum(y) + y(1) + y', g), 4 * x + 1);
assert(numel(unique(arrayfun(@(y) 0 * y + rand(), double(g)))), 16);
[u, w] = arrayfun(@(a, b) deal(a * b, 1), gpuArray(1:3), (1:2)');
compare([u; w], [(1:2)' * (1:3); ones(2, 3)]);

% A function of the user's keeps its gpuArray, though it has the name of one of Octave's.
eval('function r = bounds(x), r = class(x); end');
assert(bounds(g), 'gpuArray');
end
