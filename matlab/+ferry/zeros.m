function d = zeros(varargin)
% ferry.zeros  A ferry.Array of zeros, on the GPU, or on the CPU where there is none.
%   ferry.zeros(M, N, ...), ferry.zeros([M N ...]) and ferry.zeros(N) give its size. A class name
%   may follow, such as 'single', or 'like' and an array, which may be complex.
%
%   See also ferry.Array.
[type, sizes] = ferry.internal.typeArguments(varargin);
if numel(sizes) > 1 && any(cellfun(@numel, sizes) ~= 1)
  error('ferry:badArgument', 'give the size as one vector, or as scalars');
end
sizes = cellfun(@(n) ferry.internal.whole(n, -Inf, 'a size'), sizes, 'UniformOutput', false);
dims = max([sizes{:}], 0);
if numel(dims) == 1
  dims = [dims, dims];
elseif isempty(dims)
  dims = [1 1] * isempty(sizes);
end
d = ferry.internal.core('zeros', dims, type);
end
