function [velocity, envelope] = color_doppler(rf, param)
% The speed towards the probe in m/s, and the first frame's envelope, from plane-wave echoes. RF is
% (samples, elements, frames), and may be a gpuArray. With PWI_disk.mat of the MUST toolbox:
%
%   load PWI_disk.mat
%   imagesc(color_doppler(gpuArray(single(RF)), param))
[samples, elements, frames] = size(rf);
time = param.t0 + (0:samples - 1)' / param.fs;

% The echoes are band-pass sampled, so the signal lies in the negative frequencies.
n = 2 ^ nextpow2(samples);
weights = [1; zeros(n / 2 - 1, 1); 1; 2 * ones(n / 2 - 1, 1)];
iq = ifft(fft(rf, n) .* weights)(1:samples, :, :) .* exp(-2i * pi * param.fc * time);

[x, z] = meshgrid(cast(linspace(-12.5e-3, 12.5e-3, 251), 'like', rf), ...
                  cast(linspace(10e-3, 35e-3, 251), 'like', rf));
images = zeros(numel(x), frames, 'like', rf);
for element = 1:elements
  across = x(:) - (element - (elements + 1) / 2) * param.pitch;
  flight = (z(:) + hypot(across, z(:))) / param.c;
  echoes = interp1(time, squeeze(iq(:, element, :)), flight, 'linear', 0);
  images = images + echoes .* (exp(2i * pi * param.fc * flight) .* (3 * abs(across) <= z(:)));
end
images = reshape(images, [size(x), frames]);
envelope = abs(images(:, :, 1));

% Kasai's estimator: the phase from one frame to the next, averaged over time and space.
lagged = conv2(sum(images(:, :, 2:end) .* conj(images(:, :, 1:end - 1)), 3), ones(5), 'same');
velocity = param.c * param.PRF / (4 * pi * param.fc) * angle(lagged);
end
