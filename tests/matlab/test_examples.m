function test_examples()
assert(fill_volume(), 7 * ones(9, 5, 6));

[rf, tof, param] = beamform_echoes();
refused(@() beamform(rf, [], 1, 1, 1), 'ferry:shapeMismatch', 'tof');
refused(@() beamform(double(rf), tof, 1, 1, 1), 'ferry:typeMismatch', 'must be int16');
envelope = abs(beamform(rf, tof, param.fs, param.fc, param.t0));
for point = [51 76; 121 126; 201 186]'
  near = envelope(point(1) + (-9:9), point(2) + (-9:9));
  assert(near(10, 10), max(near(:)));
  assert(near(10, 10) > 20 * median(envelope(:)));
end
images = beamform(ferry.Array(cat(3, 0 * rf, rf)), [], param.fs, param.fc, param.t0);
assert(abs(images), cat(3, 0 * envelope, envelope), 1e-5 * max(envelope(:)));
end
