function test_measured_disk()
folder = fullfile(getenv('FERRY_TEST_DATA'), 'ultrasound');
[rf, tof, param] = beamform_echoes(fullfile(folder, 'PWI_disk.mat'));
images = beamform(rf(:, :, 1:2), tof, param.fs, param.fc, param.t0);
right = load(fullfile(folder, 'envelope_frame0.mat')).envelope;
error = norm(abs(images(:, :, 1)) - right, 'fro') / norm(right, 'fro');
printf('relative error %.2g\n', error);
assert(error < 1e-3);
end
