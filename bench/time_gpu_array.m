function time_gpu_array(suite, seed)
% The Octave half of gpu_array.py. Each line has seconds, the ceiling, the bytes moved, and a name.
rand('state', seed);
warning('error', 'ferry:onHost');
feval(suite);
end

function took = seconds(f, batch = 1)
% The median of three batches, after one to warm up. Each result is worked out.
device = gpuDevice();
for turn = 1:4
  start = tic();
  for k = 1:batch
    result = [];
    result = f();
    wait(device);
  end
  times(turn) = toc(start) / batch;
end
took = median(times(2:end));
end

function show(took, ceiling, bytes, name)
printf('%.9f\t%s\t%d\t%s\n', took, ceiling, bytes, name);
end

function expect(got, wanted, name)
got = double(gather(got));
assert(size_equal(got, wanted) && norm(got(:) - double(wanted(:))) <= 1e-4 * norm(double(wanted(:))), ...
       '%s is wrong', name);
end

function dims = drawSize(count)
dims = round(count ^ (1 / 3) * 2 .^ (2 * rand(1, 2) - 1));
dims(3) = round(count / prod(dims));
end

function small()
% The results are kept, so that each statement costs a kernel of its own.
statements = {'c{k} = a + b', 'c{k} = a .* 2', 'c{k} = a > b', 'c{k} = z .* z', 'c{k} = exp(a)', ...
              'c{k} = a(3, 4)', 'c{k} = a(2:5, 3)', 'c{k} = a([5 1 9])', ...
              'a(k) = 1', 'a(:, 2) = v', 'a = a + b', 'c{k} = sum(a)'};
[a, b] = deal(rand(32, 'single'), rand(32, 'single'));
arrays = {a, b, complex(a, b), b(:, 1)};
for statement = statements
  loop = ['for k = 1:1000, ' statement{1} '; end'];
  moved = cellfun(@gpuArray, arrays, 'UniformOutput', false);
  expect(runLoop(loop, moved{:}), runLoop(loop, arrays{:}), statement{1});
  show(seconds(@() runLoop(loop, moved{:})) / 1000, 'small', 1, statement{1});
end
end

function last = runLoop(loop, a, b, z, v)
c = cell(1, 1000);
eval(loop);
last = [a(:); c{end}(:)];
end

function transfers()
types = {'single', 'double', 'uint16', 'single', 'uint8'};
for k = 1:numel(types)
  dims = merge(k == 1, [512 512 512], drawSize(2 ^ 29 / sizeof(zeros(1, types{k})) / (1 + (k == 4))));
  g = cast(200 * rand(dims, 'single', 'gpuArray'), types{k});
  if k == 4
    g = complex(g, g + 1);
  end
  h = gather(g);
  name = sprintf('%s%s %s', merge(iscomplex(h), 'complex ', ''), types{k}, mat2str(dims));
  assert(isequal(gpuArray(h), g) && isequal(h(1:9999:end), g(1:9999:end)));
  show(seconds(@() gpuArray(h)), 'up', sizeof(h), name);
  show(seconds(@() gather(g)), 'gather', sizeof(h), name);
end
end

function fused()
f = @(a, b, c) sum(abs(a .* b + c)(:) .^ 2);
for k = 1:8
  dims = merge(k <= 4, [512 512 512], drawSize(2 ^ 27));
  [type, isComplex] = deal(merge(mod(k, 2) == 1, 'single', 'double'), mod(k - 1, 4) >= 2);
  x = cell(1, 3);
  for n = 1:3
    x{n} = rand(dims, type, 'gpuArray');
    if isComplex
      x{n} = complex(x{n}, rand(dims, type, 'gpuArray'));
    end
  end
  name = sprintf('%s%s %s', merge(isComplex, 'complex ', ''), type, mat2str(dims));
  % The mean of the square follows from the moments of the uniform numbers.
  assert(abs(f(x{:}) / prod(dims) / merge(isComplex, 29 / 18, 25 / 36) - 1) < 1e-3);
  planes = cellfun(@(x) x(:, :, 1:4), x, 'UniformOutput', false);
  expect(f(planes{:}), f(cellfun(@(x) double(gather(x)), planes, 'UniformOutput', false){:}), name);
  show(seconds(@() f(x{:}), 5), 'copy', 3 * sizeof(x{1}), name);
end
end

function functions()
% Each has the bytes that it must move, in units of its input. Results are checked on a small input.
calls = {@(x) cumsum(x), 2; @(x) cumsum(x, 3), 2; @(x) cumsum(x(:)), 2; @(x) prod(x + 0.5, 2), 1
         @(x) max(x, [], 2), 1; @(x) nthargout(2, @max, x(:)), 1; @(x) norm(x(:)), 1; @(x) diff(x), 2
         @(x) fftshift(x), 2; @(x) circshift(x, 3, 2), 2; @(x) [x; x], 4; @(x) x(x > 0.5), 1.5
         @(x) find(x > 0.99), 1; @(x) repmat(x, 1, 2) + 1, 3; @(x) permute(x, [3 1 2]) + 1, 2
         @(x) subsasgn(x, substruct('()', {x > 0.5}), 0), 2; @(x) convn(x, ones(3, 3, 3), 'same'), 2
         @(x) interp1(x(:, 1), 1 + x * (rows(x) - 1)), 2; @(x) sqrt(x - 0.5), 3};
for k = 1:rows(calls)
  [f, passes] = calls{k, :};
  sample = rand(33, 20, 17, 'single');
  expect(f(gpuArray(sample)), f(sample), func2str(f));
  x = rand(drawSize(2 ^ 26), 'single', 'gpuArray');
  show(seconds(@() f(x)), 'copy', passes * sizeof(x), [func2str(f) ' ' mat2str(size(x))]);
end
end

function wave()
[p, c] = deal(gpuArray(ferry.read('p.npy')), gpuArray(ferry.read('c.npy')));
solve = @(steps) kspace_wave(p, c, 1e-4, steps);
show((seconds(@() solve(22)) - seconds(@() solve(2))) / 20, 'CuPy', 0, 'wave');
ferry.write('result.npy', solve(22));
end
