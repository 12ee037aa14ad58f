function spectra = fftstack(stack, frameSize)
% ferry.fftstack  The FFT of each frame of a stack, streamed through the GPU.
%   F = ferry.fftstack(H) is an ordinary array with F(:, ..., k) = fftn(H(:, ..., k)). Uploads,
%   transforms and downloads overlap, and H may be larger than the GPU's memory.
%
%   F = ferry.fftstack(H, SZ) pads or cuts each frame to SZ. The frames then lie along dimension
%   numel(SZ) + 1, which also serves for a stack of one frame.
%
%   F is complex: single for single, and otherwise double.
dims = size(stack);
if nargin > 1
  frameSize = ferry.internal.whole(frameSize, 0, 'a size');
  if numel(frameSize) + 1 < numel(dims)
    error('ferry:badArgument', 'the frames have %d dimensions, but the size has only %d', ...
          numel(dims) - 1, numel(frameSize));
  end
  dims = [frameSize, size(stack, numel(frameSize) + 1)];
end
spectra = ferry.internal.core('fftstack', stack, dims);
end
