function r = onHost(name, args)
% The first result of Octave's own function, for what a method cannot do.
r = __gpuArray__('method', name, 1, args){1};
end
