function yes = isWhole(x, least)
% True for one whole number from `least` up.
yes = isnumeric(x) && isscalar(x) && isreal(x) && x >= least && x == fix(x) && isfinite(x);
end
