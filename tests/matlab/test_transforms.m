function test_transforms()
kinds = {'double', 'single', 'complex double', 'complex single', 'int16'};
for trial = 1:25
  h = random_array(randi(9, 1, randi([2 4])), kinds{randi(5)});
  d = ferry.Array(h);
  if isinteger(h)
    h = double(h);
  end
  [n, dim, dims] = deal(randi([2 12]), randi(ndims(h)), size(h) + randi([0 3], 1, ndims(h)));
  same(fft(d), fft(h), 30);
  same(fft(d, n, dim), fft(h, n, dim), 30);
  same(ifft(d, [], dim), ifft(h, [], dim), 30);
  same(fftn(d), fftn(h), 30);
  same(ifftn(d, dims), ifftn(h, dims), 30);
  same(ifftn(fftn(real(d)), 'symmetric'), real(h), 30);
  same(ifft(fft(real(d), [], dim), [], dim, 'symmetric'), real(h), 30);
end
h = random_array([6 5 4], 'double');
same(fftn(ferry.Array(h), [4 7 2]), fftn(h(1:4, :, 1:2), [4 7 2]), 30);
same(fft(ferry.Array(h), 2, 4), cat(4, h, h), 30);
same(fft(ferry.zeros(0, 3)), zeros(0, 3));
same(fft(ferry.zeros(0, 3), 2), zeros(2, 3));

stack = random_array([9 6 11], 'single');
spectra = ferry.fftstack(stack, [12 5]);
assert({class(spectra), size(spectra)}, {'single', [12 5 11]});
for k = 1:11
  assert(spectra(:, :, k), fftn(stack(:, 1:5, k), [12 5]), 0.01);
end
assert(ferry.fftstack(int16(h * 4)), fft2(h * 4), 1e-9);
assert(ferry.fftstack(h, size(h)), fftn(h), 1e-9);
refused(@() fftn(ferry.Array(h), [2 2]), 'ferry:badArgument', 'only 2');
refused(@() ifft(ferry.Array(h), 'real'), 'ferry:badArgument', 'symmetric');
refused(@() ferry.fftstack(h, 4), 'ferry:badArgument', 'only 1');
end
