function g = gpuArray(x = [])
% gpuArray  An array on the GPU, or on the CPU where there is none.
%   G = gpuArray(X) copies the numeric or logical array X, and gather(G) brings it back.
%   zeros(M, N, 'gpuArray'), rand(N, 'like', G) and gpuArray.ones(N) make one in place.
%
%   Operators, subscripts and functions work on it as on an ordinary array. A function that has no
%   GPU code runs on the host, and says so once, in the warning ferry:onHost.
%
%   See also gather, gpuDevice, underlyingType.
g = __gpuArray__('upload', x);
end
