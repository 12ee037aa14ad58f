function dim = firstDimension(x)
% The first that is not of length 1.
[~, dim] = max(size(x) ~= 1);
end
