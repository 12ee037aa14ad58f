function r = cast(x, type, model)
if nargin == 3 && strcmp(type, 'like')
  r = cast(gpuArray(x), underlyingType(model));
  if iscomplex(model)
    r = complex(r);
  end
  if ~isa(model, 'gpuArray')
    r = gather(r);
  end
elseif nargin == 2 && strcmp(type, 'gpuArray')
  r = x;
elseif nargin == 2 && ischar(type) && any(regexp(type, '^(double|single|logical|u?int(8|16|32|64))$'))
  r = feval(type, x);
else
  r = onHost('cast', {x, type});
end
end
