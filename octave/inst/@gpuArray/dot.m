function r = dot(x, y, varargin)
if nargin == 2 && isvector(x) && isvector(y)
  x = x(:);
  y = y(:);
end
if isfloat(x) && isfloat(y) && size_equal(x, y) && nargin < 4 && ~isempty(x)
  r = sum(conj(x) .* y, varargin{:});
else
  r = onHost('dot', [{x, y}, varargin]);
end
end
