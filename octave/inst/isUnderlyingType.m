function yes = isUnderlyingType(x, name)
% isUnderlyingType  True if underlyingType(X) is NAME.
yes = strcmp(underlyingType(x), name);
end
