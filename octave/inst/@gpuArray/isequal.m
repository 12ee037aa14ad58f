function yes = isequal(varargin)
if nargin ~= 2 || ~all(cellfun(@(x) (isnumeric(x) || islogical(x)) && ~issparse(x), varargin))
  yes = __gpuArray__('with values', 'isequal', 1, varargin){1};
else
  [a, b] = varargin{:};
  yes = size_equal(a, b) && gather(all(a(:) == b(:)));
end
end
