function r = converted(d, varargin)
% The method cast of ferry.Array.
[type, rest, like] = ferry.internal.typeArguments(varargin);
if nargin < 2 || ~isempty(rest)
  error('ferry:badArgument', 'cast takes a class name, or ''like'' and an array');
end
if isnumeric(d)
  type = ferry.internal.sample(class(type), ~isreal(type) || ~isreal(d));
end
r = ferry.internal.core('convert', d, type);
if ~isempty(like) && ~isa(like{1}, 'ferry.Array')
  r = gather(r);
end
end
