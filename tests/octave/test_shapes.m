function test_shapes()
repeat(2000, @trial);
end

function trial()
x = draw();
order = randperm(ndims(x) + pick({0, 1}));
dim = pick({1, 2, 3});
shapes = {@transpose, @ctranspose, @squeeze, @vec, @fftshift, @ifftshift, @flip, @fliplr, @flipud, ...
          @rot90, @(x) permute(x, order), @(x) ipermute(x, order), @(x) reshape(x, [], 1), ...
          @(x) reshape(x + x, 1, 1, []), @(x) reshape(x', 2, []), @(x) repmat(x, 2, 3), ...
          @(x) repmat(x, [1 2 2]), @(x) circshift(x, 2), @(x) circshift(x, [1 -1]), ...
          @(x) circshift(x, -1, dim), @(x) fftshift(x, dim), @(x) flip(x, dim), @(x) shiftdim(x, 1), ...
          @(x) x(end), @(x) x(end, end), @(x) x(:, end:-1:1, :), @(x) resize(x, 3, 4, 2, 2), ...
          @last_column, @(x) cat(dim, x, x, x), @(x) cat(dim, [], [], x), ...
          @(x) [zeros(1, 0), x; x], @(x) num2cell(x), @(x) cell2mat({x, x})};
agree(pick(shapes), {x});
if rand() < 0.1
  vectors = {draw([1 3]), draw([4 1]), draw([1 2])}(1:pick({1, 2, 3}));
  agree(pick({@meshgrid, @ndgrid}), vectors, 0, max(2, numel(vectors)));
  [a, b] = deal(draw([3 4], {'double', 'single'}, false) + 1 / 8, draw([3 4], 'double', false));
  agree(pick({@cot, @csc, @sec, @sind, @cosd, @(x) sinc(double(x)), ...
              @deg2rad, @rad2deg, @trapz, @cumtrapz}), {a}, -64);
  agree(pick({@cart2pol, @pol2cart}), {a, b}, -64, 2);
  agree(pick({@cart2sph, @sph2cart}), {a, b, a}, -64, 3);
  agree(@cross, {a, b}, -8);
  agree(@sub2ind, {[3 4], pick({[1 3; 2 2], [1 4; 2 2]}), [4 1; 2 3]});
end
end

function last = last_column(x)
last = [];
for column = x
  last = column;
end
end
