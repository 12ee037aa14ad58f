function [type, args, like] = typeArguments(args)
% Takes a class name, or 'like' and an array, off the end of the arguments.
args = ferry.internal.text(args);
type = 0;
like = {};
if numel(args) > 1 && ischar(args{end - 1}) && strcmp(args{end - 1}, 'like')
  like = args(end);
  name = class(like{1});
  if isa(like{1}, 'ferry.Array')
    name = underlyingType(like{1});
  end
  type = ferry.internal.sample(name, ~isreal(like{1}));
  args = args(1:end - 2);
elseif ~isempty(args) && ischar(args{end})
  type = ferry.internal.sample(args{end}, false);
  args = args(1:end - 1);
end
end
