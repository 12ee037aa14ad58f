classdef Array < ferry.internal.Values
  % ferry.Array  An array on the GPU, or on the CPU where there is none.
  %   D = ferry.Array(H) copies the numeric or logical array H. gather(D) brings it back.
  %
  %   D(i, j, ...) is a new ferry.Array, and D(i, j, ...) = X converts X to D's type. A subscript
  %   is a scalar, a range with any step, or a colon, and may use end. An array never grows.
  %
  %   This is a handle class. After E = D both are the same array; E = copy(D) makes another.
  %
  %   Methods: gather, copy, size, ndims, numel, isempty, isreal, underlyingType, disp, permute,
  %   reshape, flip, cast, real, imag, padarray, fft, ifft, fftn, ifftn, interpn.
  %   For one of them, type for example: help ferry.Array.fft
  %
  %   See also ferry.zeros, ferry.fftstack, ferry.mex.

  properties (Hidden, Transient, SetAccess = private)
    % The default is made once, as the class loads, which also lets Octave's `if` see the values.
    Handle = ferry.internal.core('start');
  end

  methods
    function d = Array(h)
      if nargin == 0
        h = [];
      end
      if isstruct(h) && isfield(h, 'ferryHandle')
        d.Handle = h.ferryHandle;
      else
        take(d, ferry.internal.core('convert', h, h));
      end
    end

    function delete(d)
      % delete(D) frees D's memory now, instead of when its last reference goes.
      ferry.internal.core('delete', d);
    end

    function h = gather(d)
      % H = gather(D) copies D to an ordinary array.
      h = ferry.internal.core('gather', d);
    end

    function g = gpuArray(d)
      % G = gpuArray(D) is a gpuArray with the same values.
      if exist('OCTAVE_VERSION', 'builtin')
        size(d);  % refuses a deleted array
        g = feval('__gpuArray__', 'copy view', d.Handle);
      else
        g = gpuArray(gather(d));
      end
    end

    function r = copy(d)
      % E = copy(D) is a new array with the same values.
      r = ferry.internal.core('convert', d, d);
    end

    function n = ndims(d)
      % ndims(D) is the number of dimensions, which is at least 2.
      n = numel(size(d));
    end

    function n = numel(d, varargin)
      % numel(D) is the number of elements.
      if nargin == 1
        n = prod(size(d));
      else
        n = ferry.internal.onHost('numel', [{d}, varargin]);
      end
    end

    function n = length(d)
      % length(D) is the length of the longest dimension, or 0 if D is empty.
      n = max(size(d)) * ~isempty(d);
    end

    function yes = isempty(d)
      % isempty(D) is true if D has no elements.
      yes = any(size(d) == 0);
    end

    function yes = isreal(d)
      % isreal(D) is false if D stores imaginary parts, even if they are all zero.
      [~, type] = ferry.internal.core('describe', d);
      yes = ~strncmp(type, 'complex', 7);
    end

    function name = underlyingType(d)
      % underlyingType(D) is the class of D's elements, such as 'single'.
      [~, type] = ferry.internal.core('describe', d);
      name = strrep(type, 'complex ', '');
    end

    function last = end(d, k, n)
      dims = ferry.internal.fold(size(d), n);
      last = dims(k);
    end

    function disp(d)
      % disp(D) shows D's size, type and place, and its values if there are at most 100.
      try
        [dims, type, place] = ferry.internal.core('describe', d);
      catch
        fprintf('  deleted ferry.Array\n');
        return
      end
      fprintf('  %s %s ferry.Array on %s\n', ferry.internal.sizeText(dims), type, place);
      if prod(dims) > 0 && prod(dims) <= 100
        disp(gather(d));
      end
    end

    function varargout = size(d, varargin)
      % size(D), size(D, DIM), size(D, [DIM1 DIM2]) and [M, N] = size(D) work as for any array.
      dims = ferry.internal.core('describe', d);
      if nargin > 1
        wanted = ferry.internal.whole([varargin{:}], 1, 'a dimension');
        dims = [dims, 1];
        dims = dims(min(wanted, end));
      elseif nargout > 1
        dims = ferry.internal.fold(dims, nargout);
      end
      if nargout > 1
        varargout = num2cell(dims);
      else
        varargout = {dims};
      end
    end

    function varargout = subsref(d, s)
      % D(i, j, ...) is a new ferry.Array with those elements.
      [ranges, dims] = ferry.internal.selection(size(d), s(1));
      r = ferry.internal.core('read', d, ranges{:}, dims);
      if numel(s) > 1
        r = subsref(r, s(2:end));
      end
      varargout = {r};
    end

    function d = subsasgn(d, s, value)
      % D(i, j, ...) = X writes X, which is one value or has the size of the selection.
      %   X is converted to D's class. A complex X makes D complex.
      if ~isa(d, 'ferry.Array')
        d = subsasgn(d, s, gather(value));
        return
      end
      ranges = ferry.internal.assignment(d, s, value);
      if isnumeric(value) && ~isreal(value) && isreal(d)
        take(d, ferry.internal.core('convert', d, ferry.internal.sample(underlyingType(d), true)));
      end
      ferry.internal.core('write', d, ranges{:}, value);
    end

    function r = permute(varargin)
      % permute(D, ORDER) is a new array whose dimension k is dimension ORDER(k) of D.
      r = ferry.internal.permuted(varargin{:});
    end

    function r = reshape(varargin)
      % reshape(D, SZ) and reshape(D, M, N, ...) give a new array with the same elements in the same
      %   order. One of M, N, ... may be [].
      r = ferry.internal.reshaped(varargin{:});
    end

    function r = flip(varargin)
      % flip(D) and flip(D, DIM) give a new array, reversed along one dimension: by default
      %   the first whose length is not 1.
      r = ferry.internal.flipped(varargin{:});
    end

    function r = cast(varargin)
      % cast(D, CLASS) and cast(D, 'like', P) give a new array of that class. Integers round and
      %   saturate, as usual. With 'like', the result is a ferry.Array only if P is one.
      r = ferry.internal.converted(varargin{:});
    end

    function r = padarray(varargin)
      % padarray(D, PADSIZE) adds PADSIZE(k) zeros at both ends of dimension k.
      %   A further argument is the value to pad with, or 'replicate', 'symmetric', 'circular' or
      %   'reflect'. Another is the direction: 'both', 'pre' or 'post'.
      r = ferry.internal.padded(varargin{:});
    end

    function r = interpn(varargin)
      % interpn(V, Xq1, Xq2, ...) interpolates V, of 1 to 3 dimensions, at fractional subscripts.
      %   interpn(X1, X2, ..., V, Xq1, Xq2, ...) gives the positions of V's samples, as vectors or
      %   from ndgrid. interpn(V, K) halves the spacing K times, by default once.
      %
      %   The queries have one size, or are scalars, or are vectors of mixed orientation, which span
      %   a grid. Next may come 'linear' or 'nearest', and then the value outside V, by default NaN.
      r = ferry.internal.interpolated(varargin{:});
    end

    function r = real(d)
      % real(D) is a new array of D's real parts.
      if isreal(d)
        r = copy(d);
      else
        r = ferry.internal.core('part', d, 0);
      end
    end

    function r = imag(d)
      % imag(D) is a new array of D's imaginary parts.
      if isreal(d)
        r = ferry.zeros(size(d), 'like', d);
      else
        r = ferry.internal.core('part', d, 1);
      end
    end

    function r = fft(d, varargin)
      % fft(D), fft(D, N) and fft(D, N, DIM) transform along one dimension, padded or cut to N.
      %   The result is complex: single for single, and otherwise double.
      r = ferry.internal.fftAlong(d, 0, varargin{:});
    end

    function r = ifft(d, varargin)
      % ifft(D), ifft(D, N) and ifft(D, N, DIM) invert fft. The result is complex, or real with a
      %   last argument 'symmetric'.
      [kind, rest] = ferry.internal.inverseKind(varargin);
      r = ferry.internal.fftAlong(d, kind, rest{:});
    end

    function r = fftn(d, varargin)
      % fftn(D) and fftn(D, SZ) transform along every dimension, padded or cut to SZ.
      %   The result is complex: single for single, and otherwise double.
      r = ferry.internal.fftAll(d, 0, varargin{:});
    end

    function r = ifftn(d, varargin)
      % ifftn(D) and ifftn(D, SZ) invert fftn. The result is complex, or real with a last
      %   argument 'symmetric'.
      [kind, rest] = ferry.internal.inverseKind(varargin);
      r = ferry.internal.fftAll(d, kind, rest{:});
    end
  end

  methods (Hidden)
    % The built-in versions would make an array of handles.
    function r = horzcat(varargin)
      r = cat(2, varargin{:});
    end

    function r = vertcat(varargin)
      r = cat(1, varargin{:});
    end

    function r = cat(varargin)
      error('ferry:unsupported', 'a ferry.Array cannot be concatenated; assign into ferry.zeros');
    end
  end

  methods (Access = private)
    function take(d, other)
      % Swaps memory with an array that is about to go.
      mine = d.Handle;
      d.Handle = other.Handle;
      other.Handle = mine;
    end
  end
end
