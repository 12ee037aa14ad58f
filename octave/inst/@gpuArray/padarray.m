function r = padarray(x, widths, varargin)
% padarray(X, WIDTHS), with a value or 'circular', 'replicate', 'symmetric' or 'reflect', and then
% perhaps 'pre', 'post' or 'both'. Octave itself has no such function.
widths = double(gather(widths))(:)';
if ~all(arrayfun(@(width) isWhole(width, 0), widths))
  error('ferry:badArgument', 'padarray: the widths must be whole numbers from 0 up');
end
[method, sides] = readOptions(varargin);
rank = max(ndims(x), numel(widths));
widths(end + 1:rank) = 0;
lengths = size(x, 1:rank);
subscripts = cell(1, rank);
for k = 1:rank
  [n, before, after] = deal(lengths(k), sides(1) * widths(k), sides(2) * widths(k));
  if ischar(method)
    subscripts{k} = 1 + sources(-before:n + after - 1, n, method);
  else
    subscripts{k} = before + (1:n);
  end
end
x = gpuArray(x);
if ischar(method)
  r = x(subscripts{:});
else
  r = zeros(lengths + sum(sides) * widths, 'like', x);
  if method ~= 0
    r(:) = cast(method, underlyingType(x));
  end
  r(subscripts{:}) = x;
end
end

function [method, sides] = readOptions(options)
[method, sides] = deal(0, [1 1]);
for option = options
  word = gather(option{1});
  if (isnumeric(word) || islogical(word)) && isscalar(word)
    method = word;
  elseif any(strcmpi(word, {'circular', 'replicate', 'symmetric', 'reflect'}))
    method = lower(word);
  elseif any(strcmpi(word, {'pre', 'post', 'both'}))
    sides = ~strcmpi(word, {'post', 'pre'});
  else
    error('ferry:badArgument', ['padarray: an option must be one value, circular, replicate, ' ...
                                'symmetric, reflect, pre, post or both']);
  end
end
end

function i = sources(i, n, method)
switch method
  case 'circular'
    i = mod(i, n);
  case 'replicate'
    i = min(max(i, 0), n - 1);
  case 'symmetric'
    i = min(mod(i, 2 * n), mod(-1 - i, 2 * n));
  otherwise
    period = max(2 * n - 2, 1);
    i = min(mod(i, period), mod(-i, period));
end
end
