function yes = existsOnGPU(x)
% existsOnGPU  True for a gpuArray, unless a reset of its device has freed it.
yes = isa(x, 'gpuArray') && __gpuArray__('exists', x);
end
