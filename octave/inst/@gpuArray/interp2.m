function r = interp2(varargin)
[args, options] = splitOptions(varargin);
r = [];
if any(numel(args) == [1 2]) && isWhole([args, {1}]{2}, 0)
  step = 2 ^ -gather([args, {1}]{2});
  args = {args{1}, 1:step:columns(args{1}), (1:step:rows(args{1}))'};
end
if any(numel(args) == [3 5]) && ismatrix(args{end - 2})
  [v, xi, yi] = args{end - 2:end};
  grids = gridLines([args(1:end - 3), {1:columns(v), 1:rows(v)}]([2 1]), v, 1:2);
  if (isrow(xi) && iscolumn(yi)) || (iscolumn(xi) && isrow(yi))
    [xi, yi] = meshgrid(gpuArray(xi), gpuArray(yi));
  end
  r = interpolated('interp2', v, grids, {yi, xi}, options);
end
if isempty(r)
  r = onHost('interp2', varargin);
else
  r = reshape(r, size(xi));
end
end
