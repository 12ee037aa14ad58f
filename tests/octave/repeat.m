function repeat(count, trial)
% Runs a random trial many times, and reports each failure. On a GPU most trials build a kernel, so
% there are fewer. A fall back to the host is no fault here.
percent = str2double(getenv('FERRY_TEST_PERCENT'));
count *= merge(isnan(percent), 1, percent / 100) / merge(canUseGPU(), 8, 1);
warning('off', 'all');
failures = {};
for turn = 1:count
  try
    trial();
  catch failure
    failures{end + 1} = failure.message;
  end
end
assert(isempty(failures), '%d trials failed:\n%s', numel(failures), ...
       strjoin(failures(1:min(end, 12)), "\n\n"));
end
