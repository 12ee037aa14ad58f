function choice = pick(choices)
choice = choices{1 + floor(rand() * numel(choices))};
end
