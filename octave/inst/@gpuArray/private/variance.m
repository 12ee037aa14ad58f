function r = variance(x, weight = [], dim = firstDimension(x), varargin)
% Empty for a call that is left to the host.
r = [];
isPlain = isempty(weight) || (isWhole(weight, 0) && weight <= 1);
if isfloat(x) && isPlain && isempty(varargin) && (isWhole(dim, 1) || strcmp(dim, 'all')) && ~isempty(x)
  squares = sumsq(x - mean(x, dim), dim);
  r = squares / max(numel(x) / numel(squares) - ~any(weight), 1);
end
end
