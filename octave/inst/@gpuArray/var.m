function varargout = var(varargin)
varargout = {variance(varargin{:})};
if isempty(varargout{1}) || nargout > 1
  varargout = __gpuArray__('method', 'var', max(nargout, 1), varargin);
end
end
