function test_built_ins()
% Each of Octave's functions of numbers answers for a ferry.Array as for its values, or raises.
warning('off', 'all');
eval('function print_usage(varargin), error(''usage''); end');  % the real one runs makeinfo
samples = {[1 2; 2 1], [0 1 2], [3; 1; 1], 2, 0, complex([1 2], [3 4]), true(2), int8([1 0]), ...
           single([1 0; 0 NaN]), [], ones(2, 1, 2)};
forms = {'d', 'dd', 'dh', 'hd', 'd1', '1d'};
[wrong, answers] = deal({}, 0);
for name = functions_of_numbers()
  for h = samples
    d = ferry.Array(h{1});
    for form = forms
      [~, at] = ismember(form{1}, 'dh1');
      try
        got = answer(name{1}, {d, h{1}, 1}(at));
        wanted = answer(name{1}, {h{1}, h{1}, 1}(at));
      catch
        continue
      end
      answers += 1;
      if ~isequaln(got, wanted)
        wrong{end + 1} = [name{1} '(' form{1} ')'];
      end
    end
  end
end
assert(isempty(wrong), 'wrong answers: %s', strjoin(unique(wrong)));
assert(answers > 1000);
end

function result = answer(name, args)
evalc('result = feval(name, args{:});');
result = values_of(result);
end

function x = values_of(x)
if isa(x, 'ferry.Array')
  x = gather(x);
elseif iscell(x)
  x = cellfun(@values_of, x, 'UniformOutput', false);
end
end

function names = functions_of_numbers()
files = ['/(data|mappers|find|max|bitfcns|cellfun|ov|ov-(bool-mat|cell|null-mat|range|flt-re-mat' ...
         '|re-mat|u?int\d+)|strfns|strfind|tril|typecast|lookup|dot|kron|conv2|filter|sparse|det' ...
         '|inv|eig|svd|gcd|sub2ind|nth_element|matrix_type|jsonencode|hex2num|pinv|fft2?|rcond)\.cc$'];
names = __builtins__()';
names = names(cellfun(@(name) any(regexp(which(name), files)), names));
for folder = {'general', 'elfun', 'linear-algebra', 'statistics', 'set', 'specfun', 'polynomial', ...
              'signal', 'strings', 'sparse', 'special-matrix'}
  found = dir(fullfile(__octave_config_info__('fcnfiledir'), folder{1}, '*.m'));
  names = [names, regexprep({found.name}, '\.m$', '')];
end
% These are private, random or about time, draw, are rightly about the object itself, or round
% differently and have tests of their own.
others = ['^__|rand|rnd|rng|^tic|^toc|time|plot|spy|periodogram|freqz|publish|grabcode|normest' ...
          '|condest|^(class|isobject|isnull|typeinfo|ifft|interpn)$'];
names = [names(cellfun(@isempty, regexp(names, others))), {'isindex', 'sprintf'}];
end
