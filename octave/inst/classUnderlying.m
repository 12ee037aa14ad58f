function name = classUnderlying(x)
% classUnderlying  The same as underlyingType.
name = underlyingType(x);
end
