function yes = isgpuarray(x)
% isgpuarray  True for a gpuArray.
yes = isa(x, 'gpuArray');
end
