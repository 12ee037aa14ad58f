function path = expanded(path)
% Puts the home folder in place of a path's leading ~, as load and save do.
if ischar(path) && strncmp(path, '~/', 2)
  path = [getenv('HOME') path(2:end)];
end
end
