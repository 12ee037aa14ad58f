function device = gpuDevice(index)
% gpuDevice  The device that holds gpuArrays.
%   D = gpuDevice() describes it. With no GPU, it is the CPU. wait(D) waits for its work, and
%   reset(D) frees all gpuArrays.
%
%   gpuDevice(N) selects GPU number N, from 1. Choosing another than the present one frees all
%   gpuArrays, as gpuDevice([]) does.
current = __gpuArray__('device');
if nargin > 0 && isempty(index)
  __gpuArray__('reset', current);
elseif nargin > 0
  count = max(gpuDeviceCount(), 1);
  if ~(isnumeric(index) && isscalar(index) && any(index == 1:count))
    error('ferry:noDevice', 'gpuDevice: the index must be a whole number from 1 to %d', count);
  elseif index ~= current
    __gpuArray__('reset', index);
  end
end
device = parallel.gpu.CUDADevice();
end
