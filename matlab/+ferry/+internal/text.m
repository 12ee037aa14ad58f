function args = text(args)
% Turns MATLAB's strings among the arguments into character vectors.
for k = find(cellfun('isclass', args, 'string'))
  args{k} = char(args{k});
end
end
