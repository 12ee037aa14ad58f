# Lays the package out in matlab/, with its own copy of the headers and the libraries. The
# interpreter then builds the package's MEX files, as it does a user's.
set(stage ${PROJECT_BINARY_DIR}/matlab)
set(cmake ${CMAKE_COMMAND} -E)
add_custom_target(ferry_matlab_files
    COMMAND ${cmake} rm -rf ${stage}
    COMMAND ${cmake} copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/+ferry ${stage}/+ferry
    COMMAND ${cmake} copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/core ${stage}/core
    COMMAND ${cmake} copy_directory ${PROJECT_SOURCE_DIR}/include ${stage}/include
    COMMAND ${cmake} copy $<TARGET_FILE:ferry> ${stage}/lib/$<TARGET_SONAME_FILE_NAME:ferry>
    COMMAND ${cmake} create_symlink $<TARGET_SONAME_FILE_NAME:ferry> ${stage}/lib/libferry.so
    COMMAND ${cmake} copy $<TARGET_FILE:ferry_io> ${stage}/lib/$<TARGET_SONAME_FILE_NAME:ferry_io>
    COMMAND ${cmake} create_symlink $<TARGET_SONAME_FILE_NAME:ferry_io> ${stage}/lib/libferry_io.so
    DEPENDS ferry ferry_io VERBATIM)

add_custom_target(ferry_matlab
    COMMAND ${cmake} chdir ${stage} matlab -batch ferry.internal.build
    DEPENDS ferry_matlab_files VERBATIM)

set(werror $<$<BOOL:${FERRY_WERROR}>:,'-Werror'>)
add_custom_target(ferry_octave_package
    # Octave 7 warns that +ferry/zeros.m shadows zeros, though it does not. A folder avoids that.
    COMMAND ${cmake} make_directory ${stage}/+ferry/@zeros
    COMMAND ${cmake} rename ${stage}/+ferry/zeros.m ${stage}/+ferry/@zeros/zeros.m
    # Without this folder, `help ferry.Array.flip` would show the help of Octave's own flip.
    COMMAND ${cmake} make_directory ${stage}/+ferry/+Array
    COMMAND ${cmake} chdir ${stage} octave-cli --norc --no-history
            --eval "ferry.internal.build('-Wall','-Wextra','-Wno-unused-parameter'${werror})"
    DEPENDS ferry_matlab_files VERBATIM)
