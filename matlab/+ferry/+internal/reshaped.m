function r = reshaped(d, varargin)
% The method reshape of ferry.Array.
open = cellfun('isempty', varargin);
varargin(open) = {1};
dims = ferry.internal.whole([varargin{:}], 0, 'a size');
if numel(dims) < 2 || sum(open) > 1 || (nargin > 2 && numel(dims) ~= nargin - 1)
  error('ferry:badArgument', ...
        'reshape takes a vector of two or more sizes, or scalars and at most one []');
end
count = numel(d);
if any(open)
  dims(open) = floor(count / max(prod(dims), 1));
end
if prod(dims) ~= count
  error('ferry:shapeMismatch', 'cannot reshape %s to %s', ferry.internal.sizeText(size(d)), ...
        ferry.internal.sizeText(dims));
end
r = ferry.internal.core('read', d, count, 0, count, 1, dims);
end
