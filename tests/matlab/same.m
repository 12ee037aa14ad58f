function same(d, h, tolerance)
% The ferry.Array has the ordinary array's size, class and values.
assert(class(d), 'ferry.Array');
assert({size(d), underlyingType(d), ndims(d), numel(d)}, {size(h), class(h), ndims(h), numel(h)});
got = gather(d);
assert({size(got), class(got)}, {size(h), class(h)});
if nargin < 3
  assert(isequaln(got, h), 'the values differ');
else
  assert(isnan(got), isnan(h));
  known = ~isnan(h);
  assert(norm(got(known)(:) - h(known)(:)) <= tolerance * eps(class(h)) * norm(h(known)(:)));
end
end
