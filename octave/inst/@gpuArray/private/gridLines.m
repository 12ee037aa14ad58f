function grids = gridLines(grids, v, dims)
% Each grid as a vector. One of V's size is read along its dimension in `dims`.
for k = 1:numel(grids)
  if ~isvector(grids{k}) && size_equal(grids{k}, v)
    subscripts = num2cell(ones(1, ndims(v)));
    subscripts{dims(k)} = ':';
    grids{k} = grids{k}(subscripts{:})(:);
  elseif ~isvector(grids{k})
    grids{k} = [];
  end
end
end
