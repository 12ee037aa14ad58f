add_library(ferry_files STATIC npy_read.c npy_write.c output.c)
target_link_libraries(ferry_files PUBLIC ferry)
target_include_directories(ferry_files PUBLIC .)

add_executable(ferry_command main.c fft.c)
target_link_libraries(ferry_command PRIVATE ferry_files)
file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(ferry_command PROPERTIES OUTPUT_NAME ferry
                                               INSTALL_RPATH "$ORIGIN/${lib_from_bin}")
