function r = onHost(name, args)
% Calls a function with the values of each ferry.Array among its arguments.
args = cellfun(@ferry.internal.gathered, args, 'UniformOutput', false);
r = feval(name, args{:});
end
