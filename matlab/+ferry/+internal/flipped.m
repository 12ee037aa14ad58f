function r = flipped(d, dim)
% The method flip of ferry.Array.
dims = size(d);
if nargin < 2
  dim = [];
end
dim = ferry.internal.dimension(dims, dim);
step = 1 - 2 * ((1:numel(dims)) == dim & dims > 1);
r = ferry.internal.core('read', d, dims, (dims - 1) .* (step < 0), dims, step, dims);
end
