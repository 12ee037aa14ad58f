function r = conv(a, b, part = 'full')
if ~isvector(a) || ~isvector(b) || ~any(strcmp(part, {'full', 'same'})) || isempty(a) || isempty(b)
  r = onHost('conv', {a, b, part});
  return
end
% The longer gives a full result its direction.
if strcmp(part, 'full') && numel(a) <= numel(b)
  [a, b] = deal(b, a);
end
r = conv2(a(:), b(:), part);
if isrow(a)
  r = r.';
end
end
