function r = interpolated(varargin)
% The method interpn of ferry.Array.
[args, filter, outside] = options(ferry.internal.text(varargin));
n = floor(numel(args) / 2);
hasGrid = numel(args) >= 3 && mod(numel(args), 2) == 1 && ...
          ndims(args{1}) <= 3 && (numel(args) > 3 || isVector(args{1}));
v = args{1 + n * hasGrid};
if ~isa(v, 'ferry.Array')
  v = ferry.Array(v);
end
dims = size(v);
if isVector(v)
  dims = prod(dims);
end
if numel(dims) > 3
  error('ferry:unsupported', 'V has %d dimensions; the limit for interpn is 3', numel(dims));
end

queries = args(2 + n * hasGrid:end);
isRefined = isempty(queries) || (numel(args) == 2 && numel(args{2}) == 1);
if isRefined
  queries = refinement(size(v), dims, queries);
elseif numel(queries) ~= numel(dims)
  error('ferry:badArgument', 'V has %d dimensions, but there are %d arrays of query points', ...
        numel(dims), numel(queries));
end
for k = 1:n * hasGrid
  queries{k} = subscriptsOf(queries{k}, args{k}, dims, k);
end
[queries, result] = arrange(queries, isRefined && numel(dims) > 1);
classes = {'double', 'single'};
type = ferry.internal.sample(classes{1 + any(cellfun(@isSingle, args))}, ~isreal(v));
r = ferry.internal.core('interpolate', v, dims, filter, outside, result, type, queries{:});
end

function [args, filter, outside] = options(args)
method = 'linear';
outside = NaN;
at = find(cellfun(@ischar, args), 1);
if ~isempty(at)
  if numel(args) > at + 1
    error('ferry:badArgument', 'only the value outside V may follow the method');
  elseif numel(args) > at
    outside = args{end};
  end
  method = args{at};
  args = args(1:at - 1);
end
filter = find(strcmpi(method, {'nearest', 'linear'}));
if isempty(filter)
  error('ferry:unsupported', 'the method must be linear or nearest, not ''%s''', method);
end
end

function queries = refinement(shape, dims, args)
times = 1;
if ~isempty(args)
  times = ferry.internal.whole(args{1}, 0, 'the number of refinements');
end
queries = arrayfun(@(n) 1:2^-times:n, dims, 'UniformOutput', false);
if shape(1) > 1
  queries{1} = queries{1}';
end
end

function subscripts = subscriptsOf(query, grid, dims, k)
grid = double(ferry.internal.gathered(grid));
if numel(dims) > 1 && isequal(size(grid), dims)
  line = grid(1 + prod(dims(1:k - 1)) * (0:dims(k) - 1));
  if ~all(reshape(grid == reshape(line, [ones(1, k - 1), dims(k), 1]), [], 1))
    error('ferry:badArgument', 'X%d is not a grid from ndgrid', k);
  end
  grid = line;
end
if numel(grid) ~= dims(k) || ~(all(diff(grid(:)) > 0) || all(diff(grid(:)) < 0))
  error('ferry:badArgument', 'X%d must have %d values that rise or fall strictly', k, dims(k));
end
query = double(ferry.internal.gathered(query));
subscripts = reshape(interp1(grid(:), (1:dims(k))', query(:)), size(query));
end

function [queries, result] = arrange(queries, isGrid)
sizes = cellfun(@size, queries, 'UniformOutput', false);
counts = cellfun(@prod, sizes);
[~, first] = max(counts ~= 1);
result = sizes{first};
if ~isGrid && all(counts == 1 | cellfun(@(s) isequal(s, result), sizes))
  return
end
if ~all(cellfun(@isVector, queries))
  error('ferry:shapeMismatch', 'the query points must have one size, or be vectors');
end
result = counts;
for k = 1:numel(queries)
  queries{k} = reshape(queries{k}, [ones(1, k - 1), counts(k), 1]);
end
end

function yes = isVector(x)
yes = ndims(x) == 2 && any(size(x) == 1);
end

function yes = isSingle(x)
yes = isa(x, 'single') || (isa(x, 'ferry.Array') && strcmp(underlyingType(x), 'single'));
end
