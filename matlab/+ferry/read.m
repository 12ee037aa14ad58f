function [x, spacing, unit] = read(path, name)
% ferry.read  An array from a TIFF, HDF5, Zarr, .mat, .npy, .npz, NIfTI, MRC or SEG-Y file.
%   X = ferry.read(PATH) is the file's only array, or its one obvious volume. PATH may also be a
%   folder or a pattern of TIFF slices. X = ferry.read(PATH, NAME) picks one of several.
%
%   X has the subscripts that ferry info shows, so a stack's page K is X(K, :, :). float16 becomes
%   single.
%
%   [X, SPACING, UNIT] = ferry.read(...) also gives the distance between voxels in each dimension,
%   or 0 where the file does not say.
if nargin < 2
  name = '';
end
args = ferry.internal.text({path, name});
[x, spacing, unit] = ferry.internal.files(ferry.internal.expanded(args{1}), args{2});
end
