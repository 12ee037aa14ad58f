function build(varargin)
% Builds the package's own MEX files for the interpreter that runs this.
root = ferry.internal.root();
sources = fullfile(root, 'core', {'main.c', 'arrays.c', 'transforms.c'});
if exist('OCTAVE_VERSION', 'builtin')
  sources = [sources, {fullfile(root, 'core', 'conditions.cpp'), '-DIS_OCTAVE'}];
end
ferry.mex(sources{:}, '-output', fullfile(root, '+ferry', '+internal', 'core'), varargin{:});
ferry.mex(fullfile(root, 'core', 'files.c'), '-lferry_io', ...
          '-output', fullfile(root, '+ferry', '+internal', 'files'), varargin{:});
end
