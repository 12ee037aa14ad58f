function [arrays, options] = splitOptions(args)
% The options start at the first text.
count = find([cellfun(@ischar, args), true], 1) - 1;
[arrays, options] = deal(args(1:count), args(count + 1:end));
end
