function yes = isaUnderlying(x, name)
% isaUnderlying  As isa, for the elements of a gpuArray. NAME may be 'numeric', 'float' or 'integer'.
yes = isUnderlyingType(x, name) | (isa(x, name) & ~strcmp(name, 'gpuArray'));
end
