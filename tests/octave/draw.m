function x = draw(dims = [], kinds = {}, hasSpecials = true)
% A random array. Its elements are quarters, so that most arithmetic on them is exact.
if isempty(dims)
  dims = draw_size();
end
if isempty(kinds)
  kinds = {'double', 'double', 'single', 'single', 'complex double', 'complex single', 'logical', ...
           'int8', 'uint8', 'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'};
end
kind = pick(cellstr(kinds));
x = round(randn(dims) * pick({4, 40, 400})) / 4;
if strncmp(kind, 'complex', 7)
  x = complex(x, round(randn(dims) * 40) / 4);
elseif strcmp(kind, 'logical')
  x = x > 0;
elseif hasSpecials && rand() < 0.4
  special = rand(dims) < 0.3;
  x(special) = [NaN, Inf, -Inf, 0, 1](1 + floor(5 * rand(nnz(special), 1)));
end
x = feval(strrep(kind, 'complex ', ''), x);
end
