function i = draw_subscript(n)
% A subscript for a dimension of length N, which is sometimes out of range or no subscript at all.
some = @(varargin) 1 + floor(rand(varargin{:}) * n);
switch pick({'colon', 'colon', 'scalar', 'range', 'range', 'list', 'list', 'matrix', 'mask', 'mask', 'odd'})
  case 'colon'
    i = ':';
  case 'scalar'
    i = some();
  case 'range'
    i = some():pick({1, 1, 2, -1, -2}):some();
  case 'list'
    i = feval(pick({'double', 'single', 'int32', 'uint8'}), pick({some(1, 5), some(4, 1), some(1, 1, 3)}));
  case 'matrix'
    i = some(2, 3);
  case 'mask'
    i = rand(pick({[n 1], [1 n]})) < 0.5;
  otherwise
    i = pick({[], n + 1, [1, n + 2], 0, [1 1.5], true, false, true(1, n + 1), [true, false(1, n)], [1 1 1]});
end
end
