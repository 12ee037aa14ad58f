function test_reductions()
repeat(3000, @trial);
end

function trial()
x = draw(pick({[], [], [], [], [700, 3], [2, 1100], [40, 300, 2], [33 * 1024 + 5, 1], [37, 4100]}));
if isinteger(x) && sizeof(x) == 8 * numel(x)
  x = max(min(x, 2 ^ 30), -2 ^ 30);
end
% Octave adds one element after another, so its own error grows with their number.
ulps = 64 + numel(x) / 8;
dim = pick({{}, {1}, {2}, {3}, {5}});
switch pick({'exact', 'sum', 'sum', 'product', 'extreme', 'extreme', 'find', 'norm'})
  case 'exact'
    agree(pick({@any, @all, @(x, varargin) nnz(x), @(x, varargin) diff(x), ...
                @(x, varargin) diff(x, 2, varargin{:})}), [{x}, dim]);
  case 'sum'
    agree(pick({@sum, @cumsum, @mean, @sumsq, @(x, varargin) dot(x, x + 1, varargin{:})}), [{x}, dim], -ulps);
  case 'product'
    x = 1 + draw(size(x), {'double', 'single', 'complex double'}, false) / 4096;
    agree(pick({@prod, @cumprod}), [{x}, dim], 8 * ulps);
  case 'extreme'
    agree(pick({@max, @min}), [{x}, cell(1, numel(dim)), dim], 0, pick({1, 2}));
  case 'find'
    agree(@find, [{x}, pick({{}, {}, {2}, {2, 'last'}})], 0, pick({1, 1, 2, 3}));
  otherwise
    kind = pick({{}, {1}, {2}, {3}, {Inf}, {-Inf}, {'fro'}, {'inf'}});
    agree(@norm, [{pick({draw([], {}, false), x(:)})}, kind], 8 * ulps);
    x = draw(size(x), {'double', 'single', 'complex double'}, false);
    agree(pick({@var, @std}), [{x, pick({0, 1})}, dim], -8 * ulps);
end
end
