function folder = root()
% The folder that holds +ferry, with Ferry's headers and library.
folder = fileparts(fileparts(fileparts(mfilename('fullpath'))));
end
