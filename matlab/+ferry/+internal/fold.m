function dims = fold(dims, n)
% The size that n subscripts see: the last one runs over all later dimensions.
dims = [dims, ones(1, n)];
dims = [dims(1:n - 1), prod(dims(n:end))];
end
