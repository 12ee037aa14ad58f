function text = sizeText(dims)
text = sprintf('%dx', dims);
text = text(1:end - 1);
end
