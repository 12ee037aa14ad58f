function write(path, x, varargin)
% ferry.write  Writes an ordinary array or a ferry.Array to a file.
%   ferry.write(PATH, X) takes the format from PATH's ending: .tif, .h5, .zarr, .mat, .npy or .raw.
%   An old file stays whole until the new one is, and keeps its other arrays.
%
%   ferry.write(PATH, X, NAME) names the array in an HDF5, Zarr or .mat file.
%
%   ferry.write(..., 'spacing', S, 'unit', U) gives the distance between voxels in each dimension,
%   and its unit, such as 'um'.
args = ferry.internal.text([{path}, varargin]);
if mod(numel(args), 2) == 1
  args = [args(1), {''}, args(2:end)];
end
options = struct('spacing', zeros(1, ndims(x)), 'unit', '');
for k = 3:2:numel(args)
  if ~ischar(args{k}) || ~isfield(options, lower(args{k}))
    error('ferry:badArgument', 'the options of ferry.write are ''spacing'' and ''unit''');
  end
  options.(lower(args{k})) = args{k + 1};
end
if numel(options.spacing) ~= ndims(x)
  error('ferry:badArgument', 'the spacing has %d numbers, but the array has %d dimensions', ...
        numel(options.spacing), ndims(x));
end
ferry.internal.files(ferry.internal.expanded(args{1}), args{2}, x, double(options.spacing), ...
                     options.unit);
end
