function r = interp3(varargin)
r = interpolatedOnGrid('interp3', varargin);
end
