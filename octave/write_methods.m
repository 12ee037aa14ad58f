% Gives @gpuArray, in the folder that is named, a method for each function of the Octave that runs
% this. Octave's own code was not written for a gpuArray, and might give a wrong answer for one. So
% only the functions in `native` see it. The others go to __gpuArray__, which runs them on the GPU
% if it can, and otherwise on the host.
folder = fullfile(argv(){1}, '@gpuArray');

native = {
  % The type answers these itself.
  ['abs acos acosh and angle arg asin asinh atan atanh cbrt ceil conj cos cosh ctranspose double ' ...
   'eq erf erfc exp expm1 fix floor full ge gt imag int16 int32 int64 int8 ipermute isfinite ' ...
   'isinf isnan ldivide le log log10 log1p log2 lt minus mldivide mpower mrdivide mtimes ne not ' ...
   'or permute plus power rdivide real reshape resize round sign sin single sinh sqrt squeeze ' ...
   'subsasgn subsref tan tanh times transpose uint16 uint32 uint64 uint8 uminus uplus vec']
  % These ask about a value.
  ['class columns common_size end is_dq_string is_function_handle is_sq_string isa isbool iscell ' ...
   'iscellstr ischar iscolumn iscomplex isempty isenum isfield isfloat isinteger isjava ' ...
   'islogical ismatrix ismethod isnull isnumeric isobject isreal isrow isscalar issparse ' ...
   'issquare isstring isstruct isvector length methods ndims numel rows size size_equal sizeof ' ...
   'strcmp strcmpi strncmp strncmpi typeinfo']
  % These keep a value, or pass it on.
  ['assignin builtin cellfun deal disp display feval getfield ifelse inputParser merge ' ...
   'nthargout setappdata setfield struct structfun substruct']
  % These M files need only what runs on the GPU.
  ['cart2pol cart2sph circshift cosd cot cross csc cumtrapz deg2rad fftshift filter2 flip fliplr ' ...
   'flipud ifftshift meshgrid ndgrid pol2cart rad2deg repmat rot90 sec shiftdim sinc sind ' ...
   'sph2cart trapz']
};

% Text, files, figures and checks belong on the host. They give no warning, and ordinary results.
quiet = ['assert cell char colon drawnow error fdisp fprintf fputs fwrite int2str ishghandle ' ...
         'isindex jsonencode num2str pause printf puts set sprintf toc warning'];
quietFolders = {'audio', 'gui', 'image', 'io', 'plot', 'strings'};

function names = functionsIn(top)
  names = {};
  for part = strsplit(genpath(top), pathsep())
    [~, found] = cellfun(@fileparts, glob(fullfile(part{1}, {'*.m', '*.oct'})), ...
                         'UniformOutput', false);
    names = [names; found];
  end
end

library = __octave_config_info__('fcnfiledir');
names = [__builtins__(); functionsIn(library); functionsIn(__octave_config_info__('octfiledir'))];
names = names(cellfun(@isvarname, names) & ~strncmp(names, '__', 2));
quiet = strsplit(quiet)';
for part = quietFolders
  quiet = [quiet; functionsIn(fullfile(library, part{1}))];
end

for name = setdiff(names, [strsplit(strjoin(native'))'; functionsIn(folder)])'
  action = merge(any(strcmp(name{1}, quiet)), 'with values', 'method');
  file = fopen(fullfile(folder, [name{1} '.m']), 'w');
  fprintf(file, ['function varargout = %s(varargin)\n' ...
                 'varargout = __gpuArray__(''%s'', ''%s'', nargout, varargin);\nend\n'], ...
          name{1}, action, name{1});
  fclose(file);
end
