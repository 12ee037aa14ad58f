function bench_octave(file)
% bench_octave('PWI_disk.mat') prints the columns of ferry_bench. It needs a GPU, and builds two
% MEX files in the current folder. With no file, beamform gets one simulated frame.
if nargin == 0
  file = '';
end
here = fileparts(mfilename('fullpath'));
examples = fullfile(here, '..', 'examples', 'matlab');
addpath(examples);
ferry.mex(fullfile(here, 'pinned_upload.cu'));
ferry.mex(fullfile(examples, 'beamform.cu'));

link = pinned_upload(2^30);
h = rand(512, 512, 512);
d = ferry.Array(h);
report('1 GiB into a ferry.Array', seconds(@() assign(d, h), 7), link, 'pinned copy');
report('ferry.Array(h), 1 GiB', seconds(@() ferry.Array(h), 7), link, 'pinned copy');
report('gather, 1 GiB', seconds(@() gather(d), 1), link, 'pinned copy');
assert(isequal(gather(d), h));
clear d h

[rf, tof, param] = beamform_echoes(file);
images = beamform(rf, tof, param.fs, param.fc, param.t0);
own = seconds(@() beamform(rf, [], param.fs, param.fc, param.t0), 5);
start = tic();
plain = vectorised(rf, tof, param);
report(sprintf('beamform, %d frames', size(rf, 3)), own, toc(start), 'vectorised Octave');
assert(norm(images(:) - plain(:)) < 1e-3 * norm(plain(:)));
end

function assign(d, h)
d(:, :, :) = h;
end

% Each element's indices and phases serve all the frames at once.
function images = vectorised(rf, tof, param)
[samples, elements, frames] = size(rf);
n = 2 ^ nextpow2(samples);
weights = [1; zeros(n / 2 - 1, 1); 1; 2 * ones(n / 2 - 1, 1)];
iq = ifft(fft(single(rf), n) .* weights);
iq = iq(1:samples, :, :) .* exp(-2i * pi * param.fc * (param.t0 + (0:samples - 1)' / param.fs));
iq = permute(iq, [3 1 2]);
images = zeros(frames, numel(tof) / elements, 'single');
for e = 1:elements
  time = reshape(tof(:, :, e), 1, []);
  at = (time - param.t0) * param.fs;
  used = find(at >= 0 & at < samples - 1);
  [first, weight] = deal(floor(at(used)) + 1, mod(at(used), 1));
  phase = single(exp(2i * pi * param.fc * time(used)));
  images(:, used) = images(:, used) + iq(:, first, e) .* ((1 - weight) .* phase) + ...
                    iq(:, first + 1, e) .* (weight .* phase);
end
images = images.';
end

function median_seconds = seconds(action, rounds)
times = zeros(1, rounds);
for k = 1:rounds
  start = tic();
  action();
  times(k) = toc(start);
end
median_seconds = median(times);
end

function report(name, own, other, reference)
fprintf('octave\t%.3f\t%.4f\t%.4f\t%s\t%s\n', other / own, 1e3 * own, 1e3 * other, name, reference);
end
