function h = random_array(dims, kind)
% By default of any class, and of any size: empty ones and lengths of 1 too.
if nargin < 1 || isempty(dims)
  dims = randi(7, 1, randi([2 5])) .^ (rand(1, 1) < 0.95);
  dims(rand(size(dims)) < 0.2) = 1;
  dims(rand(size(dims)) < 0.03) = 0;
end
kinds = {'double', 'single', 'complex double', 'complex single', 'logical', 'int8', 'uint8', ...
         'int16', 'uint16', 'int32', 'uint32', 'int64', 'uint64'};
if nargin < 2
  kind = kinds{randi(end)};
end
h = round(randn(dims) * 400) / 4;
if strncmp(kind, 'complex', 7)
  h = complex(h, rand(dims) + 1);
elseif strcmp(kind, 'logical')
  h = h > 0;
end
h = feval(strrep(kind, 'complex ', ''), h);
if isa(h, 'int64') || isa(h, 'uint64')
  h = h * 2^50 + 1;
end
end
