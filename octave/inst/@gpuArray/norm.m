function r = norm(x, varargin)
p = gather([varargin, {2}]{1});
if any(strcmpi(p, {'inf', '-inf'}))
  p = str2double(p);
elseif strcmp(p, 'fro') && ismatrix(x)
  [x, p] = deal(x(:), 2);
end
isSimple = isnumeric(p) && isscalar(p) && (p == 1 || p == Inf || (isvector(x) && (p > 0 || p == -Inf)));
if nargin > 2 || ~isSimple || ~isfloat(x) || ~ismatrix(x) || isempty(x)
  r = onHost('norm', [{x}, varargin]);
elseif ~isvector(x)
  r = norm(sum(abs(x), 1 + (p == Inf)), Inf);
elseif isinf(p)
  r = feval(merge(p > 0, 'max', 'min'), abs(x));
  r(any(isnan(x))) = NaN;
else
  r = vectorNorm(x, double(p));
end
end

function r = vectorNorm(x, p)
total = sum(abs(double(x)) .^ p);
% Powers that overflow or underflow need the scale taken out first.
scale = 1;
if ~(abs(log2(gather(total))) < 900)
  scale = double(gather(max(abs(x))));
  scale = merge(scale > 0 && scale < Inf, scale, 1);
  total = sum((abs(double(x)) / scale) .^ p);
end
r = scale * total .^ (1 / p);
if isUnderlyingType(x, 'single')
  r = single(r);
end
end
