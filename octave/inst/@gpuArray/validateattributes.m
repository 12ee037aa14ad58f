function validateattributes(x, classes, varargin)
if isa(x, 'gpuArray') && iscellstr(classes)
  classes(strcmp(classes, 'gpuArray')) = {underlyingType(x)};
end
__gpuArray__('with values', 'validateattributes', 0, [{x, classes}, varargin]);
end
