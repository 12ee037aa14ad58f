function mex(varargin)
% ferry.mex  Builds a MEX file that uses Ferry.
%   ferry.mex('file.cu') compiles C, C++ or CUDA sources, and leaves a MEX file with the first
%   one's name in the current folder. Without nvcc, a .cu file is built as C++, for the CPU.
%
%   '-output', NAME and '-outdir', FOLDER say where it goes. Options that start with -l or -L, and
%   files that end in .o, .a or .so, go to the linker. Others, such as -DFERRY_CHECKED, go to the
%   compilers. The environment's CC and CXX choose those.
[sources, compiling, linking, target] = parse(ferry.internal.text(varargin));
started = tic();
root = ferry.internal.root();
work = tempname();
mkdir(work);
objects = cell(size(sources));
cleanup = onCleanup(@() shell({'rm', '-rf', work}));

usesCuda = any(cellfun(@(name) hasEnding(name, 'cu'), sources)) && ...
           system('command -v nvcc > /dev/null') == 0;
for k = 1:numel(sources)
  objects{k} = fullfile(work, sprintf('%d.o', k));
  shell([compiler(sources{k}, usesCuda), interpreterFlags(), {'-O3', ['-I' root '/include']}, ...
         compiling, {'-c', sources{k}, '-o', objects{k}}]);
end

library = fullfile(root, 'lib');
linking = [linking, {['-L' library], '-lferry'}];
if usesCuda
  toolkit = fileparts(fileparts(strtrim(shell({'sh', '-c', 'realpath "$(command -v nvcc)"'}))));
  linking = [linking, {['-L' toolkit '/lib64'], ['-L' toolkit '/lib'], '-lcudart_static', ...
        '-ldl', '-lrt'}];
end
built = fullfile(work, ['built.' mexext()]);
% The second folder is for the package's own MEX file, which moves with the package.
search = {'-Xlinker', '-rpath', '-Xlinker', [library ':$ORIGIN/../../lib']};
if isOctave()
  shell([tool('CXX', 'c++'), {'-shared', '-o', built}, objects, linking, search]);
else
  feval('mex', '-R2018a', '-silent', '-output', built, objects{:}, linking{:}, '-lstdc++', ...
        ['LDFLAGS=$LDFLAGS ' quote(search)]);
end
% Octave 7 runs the old code again unless the file's time, in whole seconds, is later than the
% moment when it loaded that code.
pause(max(0, 1.1 - toc(started)));
% A file that is loaded must be replaced, not written over.
[~, name] = fileparts(target);
unload(name);
shell({'install', '-D', built, [target '.' mexext()]});
rehash();
end

function unload(varargin)
% Here no variable has the name, which clear would take for that.
clear(varargin{1});
end

function [sources, compiling, linking, target] = parse(args)
[sources, compiling, linking] = deal({});
[name, folder] = deal('');
if ~iscellstr(args)
  error('ferry:badArgument', 'the arguments of ferry.mex must be character vectors');
end
while ~isempty(args)
  word = args{1};
  args(1) = [];
  if any(strcmp(word, {'-output', '-outdir'})) && isempty(args)
    error('ferry:badArgument', '%s needs a value', word);
  elseif strcmp(word, '-output')
    name = regexprep(args{1}, ['\.' mexext() '$'], '');
    args(1) = [];
  elseif strcmp(word, '-outdir')
    folder = args{1};
    args(1) = [];
  elseif strncmpi(word, '-l', 2) && ~strcmp(word, '-lineinfo') || hasEnding(word, 'o|a|so')
    linking{end + 1} = word;
  elseif strncmp(word, '-', 1)
    compiling{end + 1} = word;
  elseif ~hasEnding(word, 'c|cc|cpp|cxx|cu')
    error('ferry:badArgument', '''%s'' is not a .c, .cpp or .cu file', word);
  elseif ~isfile(word)
    error('ferry:badArgument', 'there is no file ''%s''', word);
  else
    sources{end + 1} = word;
  end
end
if isempty(sources)
  error('ferry:badArgument', 'ferry.mex needs a source file');
elseif isempty(name)
  [~, name] = fileparts(sources{1});
end
target = fullfile(folder, name);
if target(1) ~= '/'
  target = ['./' target];
end
end

function words = compiler(source, usesCuda)
if usesCuda && hasEnding(source, 'cu')
  words = {'nvcc', '-std=c++17', '-Xcompiler=-fPIC'};
  % The package's own MEX file has no CUDA source, so it exists by now.
  if ferry.internal.core('gpus') > 0
    words{end + 1} = '-arch=native';
  end
elseif hasEnding(source, 'c')
  words = [tool('CC', 'cc'), {'-fPIC', '-fexceptions'}];
else
  words = [tool('CXX', 'c++'), {'-fPIC', '-std=c++17', '-x', 'c++'}];
end
end

function words = interpreterFlags()
if isOctave()
  words = {'-isystem', feval('__octave_config_info__', 'octincludedir'), ...
        '-DMX_HAS_INTERLEAVED_COMPLEX=1'};
else
  words = {'-isystem', fullfile(matlabroot(), 'extern', 'include'), '-DMATLAB_MEX_FILE', ...
           '-DMATLAB_DEFAULT_RELEASE=R2018a'};
end
end

function words = tool(variable, usual)
words = strsplit(strtrim(getenv(variable)));
if isempty(words{1})
  words = {usual};
end
end

function yes = hasEnding(name, endings)
yes = ~isempty(regexp(name, ['\.(' endings ')$'], 'once'));
end

function yes = isOctave()
yes = exist('OCTAVE_VERSION', 'builtin') > 0;
end

function line = quote(words)
line = strjoin(cellfun(@(word) ['''' strrep(word, '''', '''\''''') ''''], words, ...
      'UniformOutput', false));
end

function output = shell(words)
[status, output] = system([quote(words) ' 2>&1']);
if status ~= 0
  error('ferry:buildFailed', '%s failed:\n%s', words{1}, output);
elseif nargout == 0
  fprintf('%s', output);
end
end
