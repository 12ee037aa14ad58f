function test_whole_jobs()
% Each example gives a known answer, agrees with ordinary arrays, and never leaves the device.
warning('error', 'ferry:onHost');

% In a uniform medium, a plane wave stands, and the solver is exact.
[x, ~, ~] = ndgrid(0:15, 1:6, 1:5);
first = cos(2 * pi * x / 8);
p = kspace_wave(gpuArray(first), 1500, 1e-4, 16);
assert(class(p), 'gpuArray');
compare(p, first * cos(2 * pi / 8 * 0.3 * 16), -1000);
[first, c] = deal(rand(12, 9, 10, 'single'), 1500 + 300 * rand(12, 9, 10, 'single'));
compare(kspace_wave(gpuArray(first), gpuArray(c), 1e-4, 5), kspace_wave(first, c, 1e-4, 5), -100);

truth = zeros(24, 20, 9);
truth(randperm(end, 12)) = 100;
psf = exp(-((-2:2)' .^ 2 + (-2:2) .^ 2 + reshape(-1:1, 1, 1, 3) .^ 2) / 2);
image = convn(repmat(truth, 3, 3, 3), psf / sum(psf(:)), 'same')(25:48, 21:40, 10:18);
estimate = richardson_lucy(gpuArray(image), psf, 40);
compare(estimate, richardson_lucy(image, psf, 40), -1e6);
assert(norm(estimate(:) - truth(:)) < 0.2 * norm(image(:) - truth(:)));

support = false(32);
support(1:10, 1:10) = tril(true(10));
truth = support .* (1 + rand(32));
[magnitudes, guess] = deal(abs(fft2(truth)), support .* rand(32));
compare(retrieve_phase(gpuArray(magnitudes), support, gpuArray(guess), 6), ...
        retrieve_phase(magnitudes, support, guess, 6), -1e6);
[image, errors] = retrieve_phase(gpuArray(magnitudes), support, gpuArray(guess), 300);
assert(errors(end) < 1e-3 && norm(image - truth, 'fro') < 0.01 * norm(truth, 'fro'));
end
