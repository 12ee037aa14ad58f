function dim = dimension(dims, dim)
% Checks a dimension. For [], it is the first whose length is not 1.
if isempty(dim)
  [~, dim] = max(dims ~= 1);
end
dim = ferry.internal.whole(dim, 1, 'the dimension');
if ~isscalar(dim)
  error('ferry:badArgument', 'the dimension must be one number');
end
end
