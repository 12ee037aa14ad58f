classdef Values < handle
  % The built-in functions that would answer for a ferry.Array's object, and not for its values.

  methods (Hidden)
    function yes = iscomplex(d)
      yes = ~isreal(d);
    end

    function yes = isa(d, name)
      % Only the categories go by the values. The class is still ferry.Array.
      yes = builtin('isa', d, name);
      isCategory = strcmp(name, 'numeric') | strcmp(name, 'float') | strcmp(name, 'integer');
      if any(isCategory)
        yes = yes | (isCategory & isa(feval(underlyingType(d), 0), name));
      end
    end

    function yes = isnumeric(d)
      yes = isnumeric(feval(underlyingType(d), 0));
    end

    function yes = isfloat(d)
      yes = isfloat(feval(underlyingType(d), 0));
    end

    function yes = isinteger(d)
      yes = isinteger(feval(underlyingType(d), 0));
    end

    function yes = islogical(d)
      yes = islogical(feval(underlyingType(d), 0));
    end

    function yes = isbool(d)
      yes = isbool(feval(underlyingType(d), 0));
    end

    function r = any(varargin)
      r = ferry.internal.onHost('any', varargin);
    end

    function r = all(varargin)
      r = ferry.internal.onHost('all', varargin);
    end

    function r = eq(varargin)
      r = ferry.internal.onHost('eq', varargin);
    end

    function r = ne(varargin)
      r = ferry.internal.onHost('ne', varargin);
    end

    function r = isequal(varargin)
      r = ferry.internal.onHost('isequal', varargin);
    end

    function r = isequaln(varargin)
      r = ferry.internal.onHost('isequaln', varargin);
    end

    function r = logical(varargin)
      r = ferry.internal.onHost('logical', varargin);
    end

    function r = repmat(varargin)
      r = ferry.internal.onHost('repmat', varargin);
    end

    function r = colon(varargin)
      r = ferry.internal.onHost('colon', varargin);
    end

    function r = size_equal(varargin)
      r = ferry.internal.onHost('size_equal', varargin);
    end

    function r = isindex(varargin)
      r = ferry.internal.onHost('isindex', varargin);
    end

    function r = jsonencode(varargin)
      r = ferry.internal.onHost('jsonencode', varargin);
    end

    function r = mat2cell(varargin)
      r = ferry.internal.onHost('mat2cell', varargin);
    end

    function r = nzmax(varargin)
      r = ferry.internal.onHost('nzmax', varargin);
    end

    function r = arrayfun(varargin)
      r = ferry.internal.onHost('arrayfun', varargin);
    end

    function r = num2cell(varargin)
      r = ferry.internal.onHost('num2cell', varargin);
    end

    function r = sizeof(varargin)
      r = ferry.internal.onHost('sizeof', varargin);
    end

    function r = fft2(varargin)
      r = ferry.internal.onHost('fft2', varargin);
    end

    function r = ifft2(varargin)
      r = ferry.internal.onHost('ifft2', varargin);
    end
  end
end
