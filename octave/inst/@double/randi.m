function r = randi(varargin)
% As Octave's randi, which knows nothing of 'gpuArray'.
if any(strcmp(varargin, 'gpuArray'))
  r = randi(gpuArray(varargin{1}), varargin{2:end});
else
  r = builtin('randi', varargin{:});
end
end
