function ranges = assignment(d, s, value)
% Checks that `value` fits the subscripts, and gives them as ferry.internal.selection does.
if numel(s) > 1
  error('ferry:badArgument', ...
        'assign to a ferry.Array with one set of subscripts, as in D(1:2, :) = X');
end
[ranges, dims] = ferry.internal.selection(size(d), s);
given = size(value);
if prod(given) ~= 1
  if numel(s.subs) == 1
    fits = prod(given) == prod(dims);
  else
    fits = isequal(given(given ~= 1), dims(dims ~= 1)) || (any(given == 0) && any(dims == 0));
  end
  if ~fits && isequal(given, [0 0])
    error('ferry:unsupported', 'elements cannot be deleted from a ferry.Array');
  elseif ~fits
    error('ferry:shapeMismatch', 'the left side is %s, but the right side is %s', ...
          ferry.internal.sizeText(dims), ferry.internal.sizeText(given));
  end
end
end
