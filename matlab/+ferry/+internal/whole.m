function values = whole(values, least, what)
% Checks for whole numbers from `least` up, and gives them as a row of doubles.
if ~isnumeric(values) || ~isreal(values)
  error('ferry:badArgument', '%s must be a real number, but it is of class %s', what, ...
        class(values));
end
values = double(ferry.internal.gathered(values));
values = values(:)';
bad = find(~isfinite(values) | values ~= round(values) | values < least, 1);
if ~isempty(bad) && isfinite(least)
  error('ferry:badArgument', '%s must be a whole number from %d up, not %g', what, least, ...
        values(bad));
elseif ~isempty(bad)
  error('ferry:badArgument', '%s must be a whole number, not %g', what, values(bad));
end
end
