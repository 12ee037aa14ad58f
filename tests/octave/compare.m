function compare(got, wanted, tolerance = 0)
% `got` has the class, size and values of the ordinary array, and is real if that is. The tolerance
% is in units in the last place. A negative one is relative to the largest element.
got = gather(got);
if ~(isnumeric(wanted) || islogical(wanted))
  assert(isequaln(got, wanted), 'the results differ');
  return
end
form = @(x) sprintf('%s %s', mat2str(size(x)), class(x));
assert(strcmp(form(got), form(wanted)), 'got %s, not %s', form(got), form(wanted));
[got, wanted] = deal(full(got), full(wanted));
agrees = got == wanted | (isnan(got) & isnan(wanted));
if tolerance ~= 0 && isfloat(wanted)
  scale = abs(wanted);
  if tolerance < 0
    scale = max([0; scale(isfinite(scale))(:)]);
  end
  margin = abs(tolerance) * eps(class(wanted));
  bound = margin * scale + realmin(class(wanted));
  agrees |= isfinite(wanted) & abs(got - wanted) <= bound;
  agrees |= real(got) == real(wanted) & abs(imag(got) ./ imag(wanted) - 1) <= margin;
else
  assert(iscomplex(got) == iscomplex(wanted), 'only one of the results is complex');
end
k = find(~agrees, 1);
if ~isempty(k)
  error('element %d is %s, not %s', k, num2str(got(k), 17), num2str(wanted(k), 17));
end
end
