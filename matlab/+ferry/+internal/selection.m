function [ranges, result] = selection(dims, s)
% Turns subscripts into {size, starts from 0, counts, steps}, and the size of what they select.
if ~strcmp(s.type, '()')
  error('ferry:unsupported', ...
        'a ferry.Array takes only subscripts in parentheses; call a method as in copy(D)');
end
subs = ferry.internal.text(s.subs);
if isempty(subs)
  subs = repmat({':'}, 1, numel(dims));
end
n = numel(subs);
seen = ferry.internal.fold(dims, n);
[start, count, step] = deal(seen);
for k = 1:n
  [start(k), count(k), step(k)] = range(subs{k}, k, seen(k));
end
result = count;
if n == 1
  result = linearSize(dims, subs{1}, count);
end
ranges = {seen, start, count, step};
end

function [start, count, step] = range(sub, k, last)
[start, count, step] = deal(0, last, 1);
if ischar(sub) && strcmp(sub, ':')
  return
elseif ~isnumeric(sub) || ~isreal(sub) || isobject(sub)
  error('ferry:unsupported', ...
        'subscript %d is of class %s; it must be a real scalar, a range or a colon', k, class(sub));
end
count = numel(sub);
if count == 0
  return
end
sub = double(sub);
if count > 1
  step = sub(2) - sub(1);
end
ends = ferry.internal.whole(sub([1, min(2, count), count]), 1, sprintf('subscript %d', k));
if step == 0 || max(size(sub)) < count || any(diff(sub) ~= step)
  error('ferry:unsupported', 'subscript %d is not a range: it must be a vector with one step', k);
elseif max(ends) > last
  error('ferry:outOfRange', 'subscript %d reaches %d, but that dimension has length %d', k, ...
        max(ends), last);
end
start = ends(1) - 1;
end

function result = linearSize(dims, sub, count)
% A vector keeps its own orientation. Anything else takes the subscript's.
result = size(sub);
if ischar(sub)
  result = [count, 1];
elseif sum(dims ~= 1) == 1 && sum(result ~= 1) <= 1
  result = dims;
  result(dims ~= 1) = count;
end
end
