function test_binary()
repeat(4000, @trial);
end

function trial()
dims = draw_size();
stretched = max(dims .* (rand(size(dims)) < 0.5), 1);
[a, b] = deal(draw(dims), draw(pick({dims, dims, [1 1], stretched, draw_size()})));
exact = {@plus, @minus, @times, @eq, @ne, @lt, @le, @gt, @ge, @and, @or, @xor, @max, @min, ...
         @(a, b) mod(aboveLeast(a, b), b), @(a, b) rem(aboveLeast(a, b), b), ...
         @complex, @(a, b) bsxfun(@minus, a, b), @(a, b) bsxfun(@(x, y) x + 2 * y, a, b), ...
         @isequal, @(a, b) [a, b], @(a, b) [a; b], @(a, b) cat(3, a, [], b), @(a, b) [[], a, a; b, b]};
rounded = {@rdivide, @ldivide, @atan2, @hypot};
args = pick({{a, b}, {b, a}});
if rand() < 0.75
  agree(pick(exact), args);
elseif rand() < 0.7
  agree(pick(rounded), args, 8);
else
  % A complex power of an infinity or of zero depends on the C library.
  base = draw(dims, {'double', 'single', 'complex double', 'int8', 'uint16', 'logical'}, false);
  base(base == 0 & isfloat(base)) = 1;
  halves = round(8 * rand(dims)) / 2 - 2;
  agree(@power, {base, pick({2, 3, -1, 0, 0.5, -2.5, int8(-1), uint8(3), halves})}, 64);
end
end

function a = aboveLeast(a, b)
% Octave itself traps on the least integer over -1.
if (isinteger(a) || isinteger(b)) && any(b(:) < 0)
  a = max(a, -2 ^ 30);
end
end
