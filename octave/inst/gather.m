function varargout = gather(varargin)
% gather  Copies gpuArrays to the host.
%   X = gather(G), or [X, Y, ...] = gather(G, H, ...). Any other value is returned as it is.
if nargin ~= max(nargout, 1)
  error('ferry:badArgument', 'gather: there must be one input for each output');
end
[varargout{1:nargin}] = __gpuArray__('gather', varargin{:});
end
