function test_strings()
% MATLAB's strings serve wherever character vectors do.
addpath(fullfile(fileparts(mfilename('fullpath')), 'matlab_mock'));
s = @string;
same(ferry.zeros(3, s('single')), zeros(3, 'single'));
same(ferry.zeros(1, 2, s('like'), int8(1)), int8([0 0]));
d = ferry.Array([1 2 3]);
same(cast(d, s('uint8')), uint8([1 2 3]));
same(padarray(d, [0 1], s('replicate'), s('post')), [1 2 3 3]);
same(interpn(d, [1.2 2.9], s('nearest')), [1 3]);
same(ifft(fft(d), s('symmetric')), [1 2 3], 4);
same(ifftn(fftn(d), s('symmetric')), [1 2 3], 4);
refused(@() ferry.mex(s('none.c')), 'ferry:badArgument', 'no file');
end
