function [rf, tof, param] = beamform_echoes(file)
% The inputs of beamform for a plane wave: measured echoes from a .mat file with the variables RF
% and param, such as PWI_disk.mat of the MUST toolbox, or else simulated ones of three points.
measured = nargin > 0 && ~isempty(file);
if measured
  data = load(file);
  [rf, param] = deal(int16(data.RF), data.param);
else
  param = struct('fs', 20e6 / 3, 'fc', 5e6, 'c', 1480, 'pitch', 298e-6, 't0', 9.95e-6);
end
elements = reshape(((0:127) - 63.5) * param.pitch, 1, 1, []);
flight = @(z, x) (z + hypot(x - elements, z)) / param.c;

z = linspace(10e-3, 35e-3, 251)';
x = linspace(-12.5e-3, 12.5e-3, 251);
tof = flight(z, x);
tof(3 * abs(x - elements) > z) = NaN;
if measured
  return
end
rf = 0;
for point = [15e-3, -5e-3; 22e-3, 0; 30e-3, 6e-3]'
  delay = param.t0 + (0:333)' / param.fs - reshape(flight(point(1), point(2)), 1, []);
  rf = rf + 1000 * exp(-(delay / 0.7e-6) .^ 2) .* cos(2 * pi * param.fc * delay);
end
rf = int16(rf);
end
