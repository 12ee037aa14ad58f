function value = sample(name, isComplex)
% A scalar of this class, by which the MEX file is told a type.
names = {'double', 'single', 'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', ...
         'uint64', 'logical'};
if ~any(strcmp(name, names))
  error('ferry:typeMismatch', 'a ferry.Array cannot be of class ''%s''; it takes %s', name, ...
        strjoin(names, ', '));
elseif isComplex && ~any(strcmp(name, names(1:2)))
  error('ferry:typeMismatch', 'a complex ferry.Array is single or double, not %s', name);
elseif isComplex
  value = feval(name, 1i);
else
  value = feval(name, 0);
end
end
