function r = permuted(d, order)
% The method permute of ferry.Array.
order = ferry.internal.whole(order, 1, 'the order');
if numel(order) < ndims(d) || ~isequal(sort(order), 1:numel(order))
  error('ferry:badArgument', 'the order must list each dimension from 1 to at least %d once', ...
        ndims(d));
end
r = ferry.internal.core('permute', d, order - 1);
end
