function yes = canUseGPU()
% canUseGPU  True if gpuArrays lie on a GPU, and false if they lie on the CPU.
yes = gpuDeviceCount() > 0;
end
