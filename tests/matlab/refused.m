function refused(action, id, words)
try
  action();
catch failure
  assert(strcmp(failure.identifier, id) && any(strfind(failure.message, words)), ...
         '%s gave %s: %s', func2str(action), failure.identifier, failure.message);
  return
end
error('%s was not refused', func2str(action));
end
