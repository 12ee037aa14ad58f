function build(varargin)
% Builds the package's own MEX file for the interpreter that runs this.
root = ferry.internal.root();
sources = fullfile(root, 'core', {'main.c', 'arrays.c', 'transforms.c'});
ferry.mex(sources{:}, '-output', fullfile(root, '+ferry', '+internal', 'core'), varargin{:});
end
