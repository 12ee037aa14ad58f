function r = interpolated(caller, v, grids, queries, options)
% V at the points in `queries`, as a column for each grid of values that V holds. `options` has the
% method and the value outside, if they are given. The result is empty for a call that is left to
% the host.
r = [];
method = [options, {'linear'}]{1};
outside = merge(iscomplex(v), complex(NA, NA), NA);
if numel(options) == 2
  outside = gather(options{2});
end
isReal = @(x) isfloat(x) && isreal(x) && ~isempty(x);
extrapolates = strcmp(caller, 'interp1') && strcmp(outside, 'extrap');
fitsOutside = isnumeric(outside) && isscalar(outside) && (isreal(outside) || iscomplex(v));
if numel(options) > 2 || ~any(strcmp(method, {'linear', 'nearest'})) || ~isfloat(v) || ...
   ~(extrapolates || fitsOutside) || ~all(cellfun(isReal, [grids, queries])) || ~size_equal(queries{:})
  return
end
for k = 1:numel(grids)
  steps = diff(gather(grids{k}(:)));
  if isempty(steps) || numel(steps) + 1 ~= size(v, k) || ~(all(steps > 0) || all(steps < 0))
    return
  elseif steps(1) < 0 && strcmp(caller, 'interp1')
    % A point midway between two is nearer to the later one.
    [grids{k}, queries{k}] = deal(-grids{k}, -queries{k});
  elseif steps(1) < 0 && strcmp(caller, 'interp2')
    [grids{k}, v] = deal(flip(grids{k}(:)), flip(v, k));
  elseif steps(1) < 0
    return
  end
end
isNearest = strcmp(method, 'nearest');
if ~isNearest && any(cellfun(@(x) isUnderlyingType(x, 'single'), [grids, queries]))
  v = single(v);
end
r = onHost('__interpolate__', {caller, v, grids, queries, isNearest, outside});
end
