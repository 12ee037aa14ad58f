function test_mex()
on_gpu = strcmp(getenv('FERRY_DEVICE'), 'cuda');
for trial = 1:100
  h = random_array();
  [back, array] = probe('echo', h, 0, 0);
  assert(back, h);
  same(array, h);
  assert(probe('echo', array, 0, 0), h);
end
assert(probe('on gpu', ferry.Array(1)), on_gpu);
assert(probe('shares', rand(99)) && probe('shares', complex(rand(99), 1)));
[int16_type, complex_single_type] = deal(4, 14);
[back, ~, rank] = probe('echo', int16(magic(4)), int16_type, 3);
assert({back, rank}, {int16(magic(4)), int32(3)});
assert(probe('echo', 1:3, 0, 1), [1; 2; 3]);
assert(probe('echo', single(2), complex_single_type, 0) == 2);
refused(@() probe('echo', 1, int16_type, 0), 'ferry:typeMismatch', ...
      'input 2 must be int16, but it is double');
refused(@() probe('echo', ones(2, 2, 2), 0, 2), 'ferry:shapeMismatch', 'has 3 dimensions');
refused(@() probe('echo', 1, 0), 'ferry:badArgument', 'input 4 is missing');
refused(@() probe('echo', 1, [0 0], 0), 'ferry:badArgument', 'input 3 must be one real number');
refused(@() probe('half'), 'ferry:typeMismatch', 'float16');
refused(@() probe('keep input', 1), 'ferry:badArgument', 'ferry_alloc');

a = magic(3);
b = a;
refused(@() probe('write', a), 'ferry:readOnly', 'read-only');
refused(@() probe('write', ferry.Array(a)), 'ferry:readOnly', 'read-only');
assert(b, magic(3));

endings = {@() probe('return'), @() refused(@() probe('fail'), 'ferry:outOfRange', ...
      '100%s sure%n'), ...
           @() refused(@() probe('raise'), 'probe:own', 'directly'), ...
           @() refused(@() probe('call', @() error('my:id', 'inner')), 'my:id', 'inner'), ...
           @() probe('call', @() refused(@() probe('half'), 'ferry:typeMismatch', 'float16'))};
for k = 1:numel(endings)
  endings{k}();
  assert(probe('alive'), [false false]);
end
assert(probe('jump'), [false false]);
before = footprint();
for k = 1:1000
  endings{2 + mod(k, 2)}();
end
assert(footprint() - before < 30);
await_slot_threads(0);

probe('keep');
assert(probe('alive'), [true true]);
await_slot_threads(1);
assert(evalc('clear probe'), 'goodbye');
assert(probe('zeroed'));
await_slot_threads(0);
end

function mebibytes = footprint()
mebibytes = str2double(regexp(fileread('/proc/self/status'), 'VmRSS:\s*(\d+)', 'tokens', 'once')) / 1024;
end

function await_slot_threads(count)
% A live pipeline has one such thread. The system lists a thread until some time after its end.
while numel(strfind(nthargout(2, @system, 'cat /proc/$PPID/task/*/comm 2>&1'), 'ferry-slot')) ~= count
  pause(0.01);
end
end
