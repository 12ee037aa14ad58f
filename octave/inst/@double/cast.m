function r = cast(x, varargin)
% As Octave's cast, but it also takes the class of a gpuArray.
if nargin == 2 && strcmp(varargin{1}, 'gpuArray')
  r = gpuArray(x);
else
  r = builtin('cast', x, varargin{:});
end
end
