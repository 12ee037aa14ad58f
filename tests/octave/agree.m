function agree(f, args, tolerance = 0, outputs = 1)
% F gives the same results, or fails too, when the first of its arguments that are arrays, or any
% others, are gpuArrays.
isArray = cellfun(@(x) isnumeric(x) || islogical(x), args);
moves = isArray & rand(size(args)) < 0.6;
moves(find(isArray, 1)) |= ~any(moves);
moved = args;
moved(moves) = cellfun(@gpuArray, args(moves), 'UniformOutput', false);
[wanted, got] = deal(cell(1, outputs));
try
  [wanted{:}] = f(args{:});
catch
  wanted = {};
end
try
  try
    [got{:}] = f(moved{:});
  catch failure
    assert(isempty(wanted), 'it failed: %s', failure.message);
    return
  end
  assert(~isempty(wanted), 'it should have failed');
  cellfun(@(a, b) compare(a, b, tolerance), got, wanted);
  cellfun(@(a, b) compare(a, b), moved, args);
catch failure
  error('%s: %s\nThe gpuArrays are %s of:\n%s', func2str(f), failure.message, ...
        mat2str(find(moves)), strjoin(cellfun(@describe, args, 'UniformOutput', false), "\n"));
end
end

function text = describe(x)
text = sprintf('%s %s', mat2str(size(x)), class(x));
if (isnumeric(x) || islogical(x)) && numel(x) <= 24
  text = [text ' ' mat2str(x(:).', 9)];
elseif ischar(x)
  text = x;
end
end
