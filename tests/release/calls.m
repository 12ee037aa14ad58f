% Each function and method of the Octave package at 0b6a904.
h = single(reshape(1:24, 2, 3, 4));
d = ferry.Array(h);
assert({size(d), size(d, 3), ndims(d), numel(d), length(d)}, {[2 3 4], 4, 3, 24, 4});
assert({isempty(d), isreal(d), underlyingType(d), class(d)}, {false, true, 'single', 'ferry.Array'});
assert(isa(d, 'ferry.Array') && isa(d, 'handle') && any(strfind(evalc('disp(d)'), '2x3x4')));
assert(gather(d(end, :, 1:2:end)), h(end, :, 1:2:end));
assert(gather(permute(d, [3 1 2])), permute(h, [3 1 2]));
assert(gather(flip(reshape(d, 6, []), 2)), flip(reshape(h, 6, []), 2));
assert(gather(cast(d, 'int8')), int8(h));
assert(cast(d, 'like', 1), double(h));
assert(gather(padarray(d(:, 1, 1), [1 0], 'replicate', 'post')), single([1; 2; 2]));
assert(gather(interpn(d, 1.5, 2, 3, 'linear', 0)), single(15.5));
assert(gather(real(fftn(d, [4 4 4]))), real(fftn(h, [4 4 4])), 1e-3);
assert(gather(imag(fft(d, 5, 2))), imag(fft(h, 5, 2)), 1e-3);
assert(gather(ifft(fft(d), 'symmetric')), h, 1e-3);
assert(gather(ifftn(fftn(d))), complex(h), 1e-3);
assert(ferry.fftstack(h, [4 4]), fft2(h, 4, 4), 1e-3);
assert(gather(ferry.zeros(2, 1, 'like', d)), single([0; 0]));

[alias, other] = deal(d, copy(d));
d(1, :, 1) = [7 8 9];
assert([gather(alias(1)), gather(other(1))], single([7 1]));
delete(d);
try
  gather(alias);
catch failure
end
assert(failure.identifier, 'ferry:badArgument');
