function r = padded(d, padsize, varargin)
% The method padarray of ferry.Array.
modes = {'constant', 'replicate', 'reflect', 'symmetric', 'circular'};
directions = {'pre', 'post', 'both'};
mode = 1;
direction = 3;
value = 0;
options = ferry.internal.text(varargin);
for k = 1:numel(options)
  option = options{k};
  if ischar(option) && any(strcmpi(option, modes))
    mode = find(strcmpi(option, modes));
  elseif ischar(option) && any(strcmpi(option, directions))
    direction = find(strcmpi(option, directions));
  elseif (isnumeric(option) || islogical(option)) && isscalar(option)
    value = ferry.internal.gathered(option);
  else
    error('ferry:badArgument', 'input %d of padarray must be one number, or one of: %s', k + 2, ...
          strjoin([modes(2:end), directions], ', '));
  end
end
padsize = ferry.internal.whole(padsize, 0, 'the padding');
dims = ferry.internal.fold(size(d), max(ndims(d), numel(padsize)));
padsize(end + 1:numel(dims)) = 0;
before = padsize * (direction ~= 2);
padded = dims + before + padsize * (direction ~= 1);
if mode == 1 && ~isreal(value) && isreal(d)
  d = ferry.internal.core('convert', d, ferry.internal.sample(underlyingType(d), true));
end
r = ferry.internal.core('pad', d, padded, before, mode - 1, value);
end
