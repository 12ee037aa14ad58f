function estimate = richardson_lucy(image, psf, iterations)
% Deconvolves a periodic image of any rank. Pass a gpuArray to work on the GPU.
psf = cast(psf / sum(psf(:)), 'like', image);
centred = zeros(size(image), 'like', image);
corner = arrayfun(@(n) 1:n, size(psf), 'UniformOutput', false);
centred(corner{:}) = psf;
otf = fftn(circshift(centred, -floor(size(psf) / 2)));

estimate = image;
for iteration = 1:iterations
  blurred = real(ifftn(otf .* fftn(estimate)));
  ratio = image ./ blurred;
  ratio(blurred < 1e-6) = 0;
  estimate = max(estimate .* real(ifftn(conj(otf) .* fftn(ratio))), 0);
end
end
