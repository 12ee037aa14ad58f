function r = interp1(varargin)
[args, options] = splitOptions(varargin);
r = [];
if any(numel(args) == [2 3])
  [y, xi] = args{end - 1:end};
  if isvector(y)
    y = y(:);
  end
  x = [args(1:end - 2), {1:rows(y)}](1);
  if iscolumn(y) || (ismatrix(y) && isvector(xi))
    r = interpolated('interp1', y, x, {xi}, options);
  end
end
if isempty(r)
  r = onHost('interp1', varargin);
elseif iscolumn(y)
  r = reshape(r, size(xi));
end
end
