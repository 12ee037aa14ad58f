function subscripts = along(x, dim, indices)
% Subscripts of X that take the indices on one dimension, and all of the others.
subscripts = cell(1, max(ndims(x), dim));
subscripts(:) = {':'};
subscripts{dim} = indices;
end
