function name = underlyingType(x)
% underlyingType  The class of an array's elements, such as 'single', also for a gpuArray.
if isa(x, 'gpuArray')
  name = __gpuArray__('class', x);
else
  name = class(x);
end
end
