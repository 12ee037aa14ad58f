function r = sub2ind(dims, varargin)
dims = gather(dims);
isValid = @(i, n) isreal(i) && isnumeric(i) && all(i(:) >= 1 & i(:) <= n & i(:) == fix(i(:)));
if numel(varargin) ~= numel(dims) || ~size_equal(varargin{:}) || ...
   ~all(cellfun(isValid, varargin, num2cell(dims(:)')))
  r = onHost('sub2ind', [{dims}, varargin]);
  return
end
r = gpuArray(0);
for k = numel(dims):-1:1
  r = r * double(dims(k)) + (double(varargin{k}) - (k > 1));
end
end
