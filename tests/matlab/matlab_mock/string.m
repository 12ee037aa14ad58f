classdef string
  % As much of MATLAB's string as an option needs. Octave has none.
  properties
    Text
  end

  methods
    function s = string(text)
      s.Text = text;
    end

    function text = char(s)
      text = s.Text;
    end
  end
end
