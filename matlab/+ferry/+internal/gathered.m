function x = gathered(x)
% The values of a ferry.Array, or anything else as it is.
if isa(x, 'ferry.Array')
  x = gather(x);
end
end
