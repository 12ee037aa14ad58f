function test_doppler()
warning('error', 'ferry:onHost');
folder = fullfile(getenv('FERRY_TEST_DATA'), 'ultrasound');
echoes = load(fullfile(folder, 'PWI_disk.mat'));
[velocity, envelope] = color_doppler(gpuArray(single(echoes.RF)), echoes.param);
wanted = double(load(fullfile(folder, 'envelope_frame0.mat')).envelope);
assert(norm(double(envelope) - wanted, 'fro') < 1e-3 * norm(wanted, 'fro'));

% The disk turns as one, so the speed along the beam rises evenly across it.
across = 66:186;
profile = gather(mean(velocity(116:136, across), 1));
assert(abs(corr(across', profile')) > 0.99);
assert(profile(1) * profile(end) < 0);
end
