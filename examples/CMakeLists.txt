add_executable(padded_fft_stream padded_fft_stream.c)
target_link_libraries(padded_fft_stream PRIVATE ferry::ferry m)
add_test(NAME padded_fft_stream COMMAND padded_fft_stream)
