function r = interpn(varargin)
r = interpolatedOnGrid('interpn', varargin);
end
