function r = fftAlong(d, kind, n, dim)
dims = size(d);
if nargin < 4
  dim = [];
end
dim = ferry.internal.dimension(dims, dim);
if dim > 8
  error('ferry:outOfRange', 'the dimension is %d; the limit is 8', dim);
end
dims = ferry.internal.fold(dims, max(dim, numel(dims)));
if nargin > 2 && numel(n) > 1
  error('ferry:badArgument', 'the length must be one number, or []');
elseif nargin > 2 && ~isempty(n)
  dims(dim) = ferry.internal.whole(n, 0, 'the length');
end
r = ferry.internal.core('fft', d, dims, dim - 1, kind);
end
