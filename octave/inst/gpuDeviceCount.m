function count = gpuDeviceCount(~)
% gpuDeviceCount  The number of GPUs that gpuArray can use. With 0, it works on the CPU.
count = __gpuArray__('devices');
end
