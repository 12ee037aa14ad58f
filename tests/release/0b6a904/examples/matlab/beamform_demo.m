function beamform_demo(varargin)
% beamform_demo('PWI_disk.mat') builds beamform, and saves the first image as beamform.png.
% With no file it simulates three points.
ferry.mex(fullfile(fileparts(mfilename('fullpath')), 'beamform.cu'));
[rf, tof, param] = beamform_echoes(varargin{:});
beamform(rf(:, :, 1), tof, param.fs, param.fc, param.t0);

start = tic();
images = beamform(rf, [], param.fs, param.fc, param.t0);
fprintf('%d frames in %.1f ms\n', size(rf, 3), 1e3 * toc(start));
envelope = abs(images(:, :, 1));
decibels = 20 * log10(envelope / max(envelope(:)));
imwrite(uint8(255 * (1 + decibels / 40)), 'beamform.png');
end
