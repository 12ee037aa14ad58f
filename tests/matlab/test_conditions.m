function test_conditions()
% Conditions go by a ferry.Array's values, as they do by an ordinary array's.
for h = {1, 0, [1 2; 3 4], [1 0], [], int8(-1), true, false, 1i, single(0.5), ones(2, 0)}
  assert(branches(ferry.Array(h{1})), branches(h{1}));
end
refused(@() branches(ferry.Array(NaN)), '', 'NaN');

d = ferry.Array([1 2; 3 4]);
assert(branches(d(1))(1) && any(d(:)) && isequal(d, copy(d)) && iscomplex(fft(d)));
assert({d == 2, d ~= copy(d), numel(d, ':', 1)}, {[false true; false false], false(2), 2});
assert(arrayfun(@(x) 2 * x, d), [2 4; 6 8]);
assert(isa(d, {'numeric', 'float', 'integer', 'double', 'ferry.Array'}), logical([1 1 0 0 1]));
switch d(2)
  case 3
  otherwise
    error('switch did not see the value');
end
assert(branches(inputParser()), false(1, 4));

clear -functions
assert(branches(ferry.Array(2)), true(1, 4));
end

function taken = branches(x)
taken = [false, false, x && true, false || x];
if x
  taken(1) = true;
end
while x
  taken(2) = true;
  break
end
end
