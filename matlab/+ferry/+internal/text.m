function args = text(args)
% Turns MATLAB's strings among the arguments into character vectors.
for k = reshape(find(cellfun('isclass', args, 'string')), 1, [])
  args{k} = char(args{k});
end
end
