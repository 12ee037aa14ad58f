function [image, errors] = retrieve_phase(magnitudes, support, image, iterations)
% Finds a nonnegative image from the magnitudes of its 2-D spectrum, by Fienup's hybrid input-output
% method. SUPPORT is true where it may be other than 0, and IMAGE is the first guess.
errors = zeros(1, iterations, 'like', magnitudes);
for iteration = 1:iterations
  spectrum = fft2(image);
  errors(iteration) = norm(abs(spectrum) - magnitudes, 'fro') / norm(magnitudes, 'fro');
  projected = real(ifft2(magnitudes .* exp(1i * angle(spectrum))));
  violates = ~support | projected < 0;
  % The last quarter of the steps only reduces the error.
  feedback = iteration <= 0.75 * iterations;
  projected(violates) = feedback * (image(violates) - 0.9 * projected(violates));
  image = projected;
end
end
