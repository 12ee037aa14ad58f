function test_handles()
d = ferry.Array([1 2 3]);
alias = d;
other = copy(d);
part = d(1:2);
d(1) = 9;
same(alias, [9 2 3]);
same(other, [1 2 3]);
same(part, [1 2]);
refused(@() horzcat(d, d), 'ferry:unsupported', 'concatenated');

delete(d);
delete(d);
refused(@() gather(alias), 'ferry:badArgument', 'stale');
refused(@() alias(1), 'ferry:badArgument', 'stale');
assert(any(strfind(evalc('alias'), 'deleted')));

warning('off', 'Octave:classdef-to-struct');
handle = struct(other).Handle;
clear other
refused(@() gather(ferry.Array(struct('ferryHandle', handle))), 'ferry:badArgument', 'stale');
refused(@() gather(ferry.Array(struct('ferryHandle', 255 - handle))), 'ferry:badArgument', 'stale');

clear -functions
same(ferry.Array(5), 5);
same(part, [1 2]);
evalin('base', ...
      'a = ferry.zeros(3); b = {a}; clear all; c = ferry.zeros(2); assert(gather(c), zeros(2));');
end
