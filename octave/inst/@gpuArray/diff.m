function x = diff(x, varargin)
args = [varargin, {[], []}];
[order, dim] = gather(args{1:2});
if isempty(order)
  order = 1;
end
if nargin < 3
  dim = firstDimension(x);
end
if nargin > 3 || ~isWhole(order, 1) || ~isWhole(dim, 1) || dim > ndims(x)
  x = onHost('diff', [{x}, varargin]);
elseif size(x, dim) <= order || isempty(x)
  x = gpuArray(__gpuArray__('with values', 'diff', 1, [{x}, varargin]){1});
else
  for n = size(x, dim) - (0:order - 1)
    x = x(along(x, dim, 2:n){:}) - x(along(x, dim, 1:n - 1){:});
  end
end
end
