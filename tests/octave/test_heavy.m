function test_heavy()
repeat(600, @transform);
repeat(600, @convolve);
repeat(400, @multiply);
repeat(1000, @interpolate);
end

function x = floats(dims)
x = draw(dims, {'double', 'single', 'complex double', 'complex single'}, false);
end

function transform()
x = pick({draw([], {}, false), floats(pick({[17 12], [8 9 10], [1 64], [31 1]}))});
calls = {{@fft}, {@ifft}, {@fft, 6}, {@fft, 3, 2}, {@ifft, 7, 1}, {@fft, [], 3}, {@fft, [], 2}, {@fft2}, ...
         {@ifft2}, {@fft2, 3, 8}, {@fftn}, {@ifftn}, {@fftn, size(x) + 1}, {@(x) ifftn(fftn(x)) + 1}};
% Octave's own fftn traps on an empty array.
call = pick(calls(1:merge(isempty(x), 7, numel(calls))));
agree(call{1}, [{x}, call(2:end)], -64);
end

function convolve()
part = pick({{}, {'full'}, {'same'}, {'valid'}});
some = @(n) 1 + floor(rand(size(n)) .* n);
switch pick({1, 2, 3, 4})
  case 1
    agree(pick({@conv2, @(a, b, varargin) filter2(b, a, varargin{:})}), ...
          [{draw(some([9 9]), {}, false), floats(some([5 5]))}, part], -64);
  case 2
    agree(@conv2, [{real(floats([1, some(4)])), floats([some(4), 1]), floats(some([9 9]))}, part], -64);
  case 3
    agree(@convn, [{floats(some([7 7 5])), floats(some([4 4 3]))}, part], -64);
  otherwise
    line = @() floats(pick({[1, some(6)], [some(6), 1]}));
    agree(@conv, [{line(), line()}, part], -64);
end
end

function multiply()
n = floor(rand(1, 3) * 6);
[a, b] = deal(pick({floats(n(1:2)), draw(n(1:2), {}, false)}), floats(n(2:3)));
call = pick({{@mtimes, a, b}, {@(a, b) a' * b, a', b}, {@(a, b) a * b.', a, b.'}, {@mtimes, a, a}, ...
             {@(a, b) a.' * b', a.', b'}, {@mrdivide, a, 4}, {@mpower, floats([3 3]), 2}});
agree(call{1}, call(2:end), -64);
end

function interpolate()
rank = pick({1, 1, 2, 2, 3, 3, 4});
dims = 2 + floor(4 * rand(1, rank));
grids = arrayfun(@(n) cumsum(pick({ones(1, n), ceil(4 * rand(1, n))})), dims, 'UniformOutput', false);
shape = pick({[1 7], [7 1], [3 4], [2 3 2], [1 1]});
queries = cellfun(@(x) round(rand(shape) * 8 * (x(end) + 1)) / 8, grids, 'UniformOutput', false);
if rand() < 0.2
  queries = cellfun(@(x) linspace(1, x(end), 3 + floor(3 * rand())), grids, 'UniformOutput', false);
  queries{1} = queries{1}';
end
options = pick({{}, {'linear'}, {'nearest'}, {'linear', 0}, {'nearest', -1}});
% Octave's own functions fail on complex singles.
v = draw([dims, merge(rank == 1, pick({1, 1, 3}), 1)], {'double', 'single', 'complex double'}, false);
f = pick({@interpn, {@interp1, @interp2, @interp3, @interpn}{rank}});
if rand() < 0.2
  grids{1} = flip(grids{1});
end
if rank == 1
  f = @interp1;
  options = pick({options, options, {'linear', 'extrap'}, {'nearest', 'extrap'}});
elseif ~strcmp(func2str(f), 'interpn')
  v = permute(v, [2, 1, 3:rank]);
  if rand() < 0.3
    [grids{:}] = meshgrid(grids{:});
  end
elseif rand() < 0.3
  [grids{:}] = ndgrid(grids{:});
end
agree(f, [pick({grids, {}}), {v}, queries, options], -64);
end
