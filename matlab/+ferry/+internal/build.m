function build(varargin)
% Builds the package's own MEX file for the interpreter that runs this.
root = ferry.internal.root();
sources = fullfile(root, 'core', {'main.c', 'arrays.c', 'transforms.c'});
if exist('OCTAVE_VERSION', 'builtin')
  sources = [sources, {fullfile(root, 'core', 'conditions.cpp'), '-DIS_OCTAVE'}];
end
ferry.mex(sources{:}, '-output', fullfile(root, '+ferry', '+internal', 'core'), varargin{:});
end
