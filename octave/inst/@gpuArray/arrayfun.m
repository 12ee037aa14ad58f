function varargout = arrayfun(f, varargin)
% As in MATLAB, the arrays of a call with no options broadcast.
if nargout > 0 && all(cellfun(@(x) isnumeric(x) || islogical(x), varargin))
  rank = max(cellfun(@ndims, varargin));
  sizes = cell2mat(cellfun(@(x) size(x, 1:rank), varargin', 'UniformOutput', false));
  dims = max(sizes, [], 1);
  if all((sizes == dims | sizes == 1)(:))
    [message, id] = lasterr();
    try
      varargout = __gpuArray__('method', '__trace__', nargout, [{f, dims}, varargin]);
      return
    catch
      lasterr(message, id);
    end
    for k = 1:numel(varargin)
      varargin{k} = repmat(gather(varargin{k}), dims ./ sizes(k, :));
    end
  end
end
varargout = __gpuArray__('method', 'arrayfun', nargout, [{f}, varargin]);
end
