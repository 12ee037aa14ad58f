function [kind, args] = inverseKind(args)
% Takes 'symmetric' or 'nonsymmetric' off the end of the arguments, as a ferry_fft_kind.
args = ferry.internal.text(args);
kind = 1;
if isempty(args) || ~ischar(args{end})
  return
elseif strcmp(args{end}, 'symmetric')
  kind = 3;
elseif ~strcmp(args{end}, 'nonsymmetric')
  error('ferry:badArgument', 'the option must be symmetric or nonsymmetric, not ''%s''', args{end});
end
args = args(1:end - 1);
end
