function varargout = std(varargin)
varargout = {sqrt(variance(varargin{:}))};
if isempty(varargout{1}) || nargout > 1
  varargout = __gpuArray__('method', 'std', max(nargout, 1), varargin);
end
end
