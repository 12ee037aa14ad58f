function test_programs()
% Random programs, whose variables share memory and pending work in every way.
repeat(160, @trial);
end

function trial()
dims = [2 + floor(4 * rand(1, 2)), pick({1, 1, 3})];
kinds = pick({{'double'}, {'single', 'double'}, {'int16', 'double', 'logical'}, {'uint8', 'single'}, ...
              {'int32', 'double'}});
statements = {'A = B + C', 'A = B - C .* D', 'A = B .* 0.5', 'A = B ./ (abs(C) + 1)', 'A = B', 'A = -A', ...
              'A = max(B, C)', 'A = min(B, 3)', 'A = (B > C) .* D', 'A = round(B) + mod(C + 0, 3)', ...
              'A += B', 'A(1) = 7', 'A(:, 1, :) = B(:, end, :)', 'A(2:end, :) = A(1:end - 1, :) + 1', ...
              'A(B > 0) = 0', 'A(C < 1) = B(C < 1)', 'A = flip(B, 2)', 'A = circshift(B, 1)', ...
              'A = B - max(C, [], 1)', 'A = B + C(1, :, :)', 'A = reshape(B(:) + C(:), size(A))', ...
              'A(:) = A(end:-1:1)', 'A = B + nnz(C > D)', 'A = B + C(end)', 'A = [B(:, 2:end, :), C(:, 1, :)]', ...
              'A = real((B * 1 > 0) * 1i .* (double(C) > 1) * 1i) + D', 'A = single(B) + 1', ...
              's.x = B; s.x(2) = 1; A = s.x', 'for k = 1:70, A = B - A; end'};
program = '';
for line = 1:14
  statement = pick(statements);
  for name = 'ABCD'
    statement = strrep(statement, name, pick({'p', 'q', 'r', 't'}));
  end
  program = [program, statement, '; '];
end
try
  agree(@(varargin) execute(program, varargin{:}), ...
        arrayfun(@(k) draw(dims, kinds), 1:4, 'UniformOutput', false), 0, 4);
catch failure
  error('%s\n%s', program, failure.message);
end
end

function [p, q, r, t] = execute(program, p, q, r, t)
eval(program);
end
