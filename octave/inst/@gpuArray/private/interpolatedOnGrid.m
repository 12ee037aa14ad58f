function r = interpolatedOnGrid(caller, args)
% interpn, or interp3, whose first two grids and queries go with V's dimensions 2 and 1.
[arrays, options] = splitOptions(args);
count = numel(arrays);
r = [];
if count > 2
  hasGrids = isvector(arrays{1}) || count ~= ndims(arrays{1}) + 1;
  v = arrays{1 + hasGrids * floor(count / 2)};
  rank = ndims(v);
  order = 1:rank;
  if strcmp(caller, 'interp3')
    order = [2 1 3];
  end
end
if count > 2 && count == rank * (1 + hasGrids) + 1 && numel(order) == rank
  grids = arrayfun(@(n) 1:n, size(v), 'UniformOutput', false);
  if hasGrids
    grids = gridLines(arrays(order), v, 1:rank);
  end
  queries = arrays(count - rank + order);
  if all(cellfun(@isvector, queries)) && ~size_equal(queries{:})
    [queries{:}] = ndgrid(cellfun(@gpuArray, queries, 'UniformOutput', false){:});
  end
  r = interpolated('interpn', v, grids, queries, options);
end
if isempty(r)
  r = onHost(caller, args);
else
  r = reshape(r, size(queries{1}));
end
end
