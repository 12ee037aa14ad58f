# The command links these objects itself, since it also needs their private interface.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(ferry_io_objects OBJECT ${sources})
target_include_directories(ferry_io_objects PUBLIC . formats)
target_link_libraries(ferry_io_objects PUBLIC ferry m Threads::Threads)
target_compile_options(ferry_io_objects PRIVATE -Wconversion)

# Uses a library if it is installed and -DFERRY_WITH_<name> is not OFF. Sets has_<name>.
function(use_library name header library)
    option(FERRY_WITH_${name} "Use lib${library} for files, if it is found" ON)
    find_path(FERRY_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES nifti hdf5/serial)
    find_library(FERRY_${name}_LIBRARY NAMES ${library} ${ARGN})
    if(NOT (FERRY_WITH_${name} AND FERRY_${name}_INCLUDE_DIR AND FERRY_${name}_LIBRARY))
        message(STATUS "Ferry: no lib${library}, so files that need it will be refused")
        return()
    endif()
    target_include_directories(ferry_io_objects SYSTEM PRIVATE ${FERRY_${name}_INCLUDE_DIR})
    target_link_libraries(ferry_io_objects PUBLIC ${FERRY_${name}_LIBRARY})
    target_compile_definitions(ferry_io_objects PRIVATE HAS_${name})
    set(has_${name} ON PARENT_SCOPE)
endfunction()

use_library(ZLIB zlib.h z)
use_library(DEFLATE libdeflate.h deflate)
use_library(ZSTD zstd.h zstd)
use_library(BLOSC blosc.h blosc)
use_library(LZ4 lz4.h lz4)
use_library(LZF liblzf/lzf.h lzf)
use_library(JANSSON jansson.h jansson)
use_library(EXPAT expat.h expat)
use_library(TIFF tiffio.h tiff)
use_library(HDF5 hdf5.h hdf5_serial hdf5)
use_library(ZIP zip.h zip)
use_library(NIFTI nifti2_io.h nifti2)
use_library(SEGYIO segyio/segy.h segyio)

# An older libtiff has only one handler of errors for the whole process.
if(has_TIFF)
    include(CheckLibraryExists)
    check_library_exists(${FERRY_TIFF_LIBRARY} TIFFClientOpenExt "" FERRY_HAS_TIFF_4_5)
endif()

function(add_formats)
    list(TRANSFORM ARGN PREPEND formats/)
    target_sources(ferry_io_objects PRIVATE ${ARGN})
endfunction()

add_formats(npy.c npy_header.c)
add_formats(mat.c mat4.c mat5.c mat_write.c)
add_formats(octave.c octave_binary.c octave_text.c)

add_library(ferry_io SHARED)
add_library(ferry::io ALIAS ferry_io)
target_link_libraries(ferry_io PUBLIC ferry PRIVATE ferry_io_objects)
set_target_properties(ferry_io PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME io
                                          INSTALL_RPATH $ORIGIN)
# Its stores may be closed after any dlclose.
target_link_options(ferry_io PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL)
add_dependencies(ferry_installed ferry_io)
