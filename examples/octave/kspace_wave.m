function p = kspace_wave(p, c, spacing, steps)
% The pressure after some steps of a k-space pseudospectral solver, from rest, in a periodic box.
% P is the first pressure and C the speed of sound, each 3-D. Either may be a gpuArray.
%
%   [x, y, z] = ndgrid(gpuArray(single(-64:63)));
%   p = kspace_wave(exp(-(x .^ 2 + y .^ 2 + z .^ 2) / 9), 1500 + 300 * (x > 20), 1e-4, 100);
fastest = gather(max(c(:)));
dt = 0.3 * spacing / fastest;
k = cell(1, 3);
for dim = 1:3
  n = size(p, dim);
  k{dim} = shiftdim(cast(2 * pi / (n * spacing) * ifftshift((0:n - 1)' - floor(n / 2)), 'like', p), 1 - dim);
end
% This factor makes the time step exact where the speed is the fastest.
kappa = sinc(fastest * dt / (2 * pi) * sqrt(k{1} .^ 2 + k{2} .^ 2 + k{3} .^ 2));
% The velocities lie half a cell ahead of the pressure.
ahead = cellfun(@(k) 1i * k .* exp(0.5i * k * spacing), k, 'UniformOutput', false);
behind = cellfun(@(k) 1i * k .* exp(-0.5i * k * spacing), k, 'UniformOutput', false);

u = {0, 0, 0};
for step = 1:steps
  spectrum = kappa .* fftn(p);
  for dim = 1:3
    u{dim} = u{dim} - dt / (1 + (step == 1)) * real(ifftn(ahead{dim} .* spectrum));
  end
  divergence = behind{1} .* fftn(u{1}) + behind{2} .* fftn(u{2}) + behind{3} .* fftn(u{3});
  p = p - dt * c .^ 2 .* real(ifftn(kappa .* divergence));
end
end
