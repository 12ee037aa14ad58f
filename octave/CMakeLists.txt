# Builds gpuArray for the Octave whose mkoctfile is first in PATH, and lays it out in octave/ beside
# the +ferry package.
execute_process(COMMAND mkoctfile -p OCTINCLUDEDIR OUTPUT_VARIABLE octave_headers
                OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
if(NOT octave_headers)
    return()
endif()
enable_language(CXX)

file(GLOB kernels CONFIGURE_DEPENDS src/kernels/*.cu)
add_library(ferry_octave_kernels OBJECT EXCLUDE_FROM_ALL ${kernels})
target_link_libraries(ferry_octave_kernels PRIVATE ferry)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(no_)?gpu.cpp$")
add_library(ferry_gpu_array MODULE EXCLUDE_FROM_ALL ${sources})
# Octave's templates have static members, which must be the interpreter's own.
set_target_properties(ferry_gpu_array PROPERTIES OUTPUT_NAME __gpuArray__ PREFIX "" SUFFIX .oct
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} CXX_VISIBILITY_PRESET default
    BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN/lib")
target_include_directories(ferry_gpu_array SYSTEM PRIVATE ${octave_headers} ${octave_headers}/..)
target_precompile_headers(ferry_gpu_array PRIVATE src/interpreter.hpp)
target_compile_options(ferry_gpu_array PRIVATE -O2 -fno-semantic-interposition)
target_link_libraries(ferry_gpu_array PRIVATE ferry ferry_octave_kernels)
# Values of the type may outlive `clear all`, so the code must stay loaded.
target_link_options(ferry_gpu_array PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL
                    LINKER:-Bsymbolic-functions)

if(ferry_has_cuda)
    target_sources(ferry_gpu_array PRIVATE src/gpu.cpp)
    target_compile_definitions(ferry_gpu_array PRIVATE CUDA_LIBRARY_DIR="${CUDAToolkit_LIBRARY_DIR}")
    target_compile_options(ferry_octave_kernels PRIVATE -Xfatbin=-compress-all)
    target_link_libraries(ferry_gpu_array PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
else()
    target_sources(ferry_gpu_array PRIVATE src/no_gpu.cpp)
    set_source_files_properties(${kernels} PROPERTIES LANGUAGE CXX)
endif()

string(TIMESTAMP today %Y-%m-%d)
configure_file(DESCRIPTION.in ferry/DESCRIPTION)
configure_file(${PROJECT_SOURCE_DIR}/LICENSE ferry/COPYING COPYONLY)
set(stage ${PROJECT_BINARY_DIR}/octave)
set(cmake ${CMAKE_COMMAND} -E)
add_custom_target(ferry_octave
    COMMAND ${cmake} rm -rf ${stage} ferry/inst
    COMMAND ${cmake} copy_directory ${PROJECT_BINARY_DIR}/matlab ${stage}
    COMMAND ${cmake} copy_directory ${CMAKE_CURRENT_SOURCE_DIR}/inst ${stage}
    COMMAND ${cmake} copy_directory ${stage}/@double ${stage}/@single
    COMMAND ${cmake} copy $<TARGET_FILE:ferry_gpu_array> ${stage}
    COMMAND octave-cli --norc --no-history ${CMAKE_CURRENT_SOURCE_DIR}/write_methods.m ${stage}
    COMMAND ${cmake} copy_directory ${stage} ferry/inst
    COMMAND ${cmake} tar czf ${PROJECT_BINARY_DIR}/ferry-octave-${PROJECT_VERSION}.tar.gz ferry
    DEPENDS ferry_octave_package ferry_gpu_array VERBATIM)
