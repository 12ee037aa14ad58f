function test_indexing()
repeat(5000, @trial);
end

function trial()
x = draw();
dims = size(x);
count = pick({1, 1, 2, 2, ndims(x), ndims(x), ndims(x) + 1});
dims = [dims(1:min(end, count - 1)), ones(1, count - 1 - numel(dims)), prod(dims(count:end))];
subscripts = arrayfun(@draw_subscript, dims, 'UniformOutput', false);
if count == 1 && rand() < 0.3
  subscripts = {rand(size(x)) < 0.5};
end
% The array may be a view of another, or pending.
prepare = pick({@(x) x, @(x) x, @(x) flip(x, 2), @(x) x + x});
try
  selected = size(x(subscripts{:}));
catch
  selected = [1 1];
end
switch pick({'read', 'read', 'assign', 'assign', 'delete'})
  case 'read'
    agree(@(x, varargin) prepare(x)(varargin{:}), [{x}, subscripts]);
  case 'assign'
    selected = merge(all(selected), selected, [1 1]);
    values = draw(pick({selected, selected, [1 1]}), pick({{}, {class(x)}}));
    agree(@(x, values, varargin) assign(prepare(x), values, varargin), [{x, values}, subscripts]);
  otherwise
    % Octave shapes what is left differently for a range, which a gpuArray never is.
    agree(@delete_from, [{x}, cellfun(@(i) reshape(i(:), size(i)), subscripts, 'UniformOutput', false)]);
end
end

function x = assign(x, values, subscripts)
x(subscripts{:}) = values;
end

function x = delete_from(x, varargin)
x(varargin{:}) = [];
end
