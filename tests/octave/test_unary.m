function test_unary()
repeat(3000, @trial);
end

function trial()
exact = {@uminus, @uplus, @not, @real, @imag, @conj, @isnan, @isinf, @isfinite, @floor, @ceil, ...
         @fix, @round, @double, @single, @logical, @int8, @uint8, @int16, @uint16, @int32, @uint32, ...
         @int64, @uint64, @complex, @isreal, @iscomplex, @isnumeric, @isfloat, @isinteger, ...
         @islogical, @isempty, @isscalar, @isvector, @isrow, @ndims, @numel, @size, @length, ...
         @(x) cast(x, 'uint8'), @(x) x - conj(x) + real(x), @(x) x .* conj(x), @truth, ...
         @stepped, @(x) complex(real(x), 0)(:)};
rounded = {@abs, @arg, @angle, @sign, @sqrt, @log, @log2, @log10, @log1p, @exp, @expm1, @cbrt, @erf, ...
           @erfc, @sin, @cos, @tan, @sinh, @cosh, @tanh, @asin, @acos, @atan, @asinh, @acosh, @atanh};
x = draw();
if rand() < 0.5
  agree(pick(exact), {x});
else
  if isfloat(x)
    x = pick({x / 512, abs(x) / 512, x / 16});
  end
  agree(pick(rounded), {x}, merge(iscomplex(x), -32, 16));
end
end

function yes = truth(x)
yes = false;
if x
  yes = true;
end
end

function x = stepped(x)
x++;
x *= 2;
end
