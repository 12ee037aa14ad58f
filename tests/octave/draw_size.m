function dims = draw_size()
% Scalars, vectors and empty arrays are among them.
dims = 1 + floor(5 * rand(1, pick({2, 2, 2, 3, 3, 4}))) * (rand() < 0.93);
dims(rand(size(dims)) < 0.15) = 1;
dims(rand(size(dims)) < 0.02) = 0;
end
