function r = randi(bounds, varargin)
bounds = gather(bounds);
like = find(strcmp(varargin, 'like'), 1);
if ~isempty(like)
  varargin(like:like + 1) = {'gpuArray', underlyingType(varargin{like + 1})};
end
isWord = cellfun(@ischar, varargin);
type = setdiff(varargin(isWord), 'gpuArray');
% Octave checks the bounds and the class.
model = builtin('randi', bounds, 1, type{:});
bounds = double([1, bounds(:)'](end - 1:end));
r = cast(floor(rand(varargin{~isWord}, 'gpuArray') * (diff(bounds) + 1)) + bounds(1), class(model));
end
