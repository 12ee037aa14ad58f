function r = fftAll(d, kind, dims)
if nargin < 3
  dims = size(d);
end
dims = ferry.internal.whole(dims, 0, 'a size');
if numel(dims) < ndims(d)
  error('ferry:badArgument', 'the array has %d dimensions, but the size has only %d', ndims(d), ...
        numel(dims));
end
% A real inverse halves the last one listed, which is then the first that is longer than 1.
order = [find(dims <= 1), fliplr(find(dims > 1))];
r = ferry.internal.core('fft', d, dims, order - 1, kind);
end
