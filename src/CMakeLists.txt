add_library(ferry_internal INTERFACE)
target_include_directories(ferry_internal INTERFACE . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ferry_internal INTERFACE Threads::Threads m ${CMAKE_DL_LIBS})
# Without traps or errno to preserve, the compiler can vectorise the conversions and the functions.
# Without fused multiply-adds, arithmetic rounds alike on every processor.
target_compile_options(ferry_internal INTERFACE
    "$<$<COMPILE_LANGUAGE:C>:-Wconversion;-fno-trapping-math;-fno-math-errno;-ffp-contract=off>")
if(NOT FERRY_SANITIZE)
    # A caller's thread may have a stack of only 64 KiB.
    target_compile_options(ferry_internal INTERFACE "$<$<COMPILE_LANGUAGE:C>:-Wframe-larger-than=12288>")
endif()

# The pure layers, which the tests also link alone.
file(GLOB plan_sources CONFIGURE_DEPENDS view/*.c formula/*.c plan/*.c)
add_library(ferry_plan OBJECT ${plan_sources})
target_link_libraries(ferry_plan PRIVATE ferry_internal)

# Everything but the GPU's back end, which the tests replace.
file(GLOB core_sources CONFIGURE_DEPENDS system/*.c backend/common/*.c backend/cpu/*.c
     runtime/*.c transfer/*.c blocks/*.c verbs/*.c filters/*.c launch/*.c pipeline/*.c mex/*.c)
list(FILTER core_sources EXCLUDE REGEX "/cpu/(no_)?fftw.c$")
add_library(ferry_core OBJECT ${core_sources})
target_link_libraries(ferry_core PUBLIC ferry_internal)
target_sources(ferry_core INTERFACE $<TARGET_OBJECTS:ferry_plan>)
set_source_files_properties(mex/scope.c launch/shares.c PROPERTIES COMPILE_OPTIONS -fexceptions)

if(FERRY_FFTW)
    find_path(FFTW_INCLUDE_DIR fftw3.h)
    find_library(FFTW_DOUBLE fftw3)
    find_library(FFTW_SINGLE fftw3f)
    if(NOT (FFTW_INCLUDE_DIR AND FFTW_DOUBLE AND FFTW_SINGLE))
        message(FATAL_ERROR "FFTW was not found. Install it (libfftw3-dev on Debian and Ubuntu), "
                            "or build without FFTs on the CPU: -DFERRY_FFTW=OFF")
    endif()
    include(${PROJECT_SOURCE_DIR}/cmake/static-fftw.cmake)
    target_sources(ferry_core PRIVATE backend/cpu/fftw.c)
    target_include_directories(ferry_core SYSTEM PRIVATE ${FFTW_INCLUDE_DIR})
    target_link_libraries(ferry_core PUBLIC ${FFTW_DOUBLE} ${FFTW_SINGLE})
else()
    target_sources(ferry_core PRIVATE backend/cpu/no_fftw.c)
endif()

if(FERRY_AVX2 AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_library(ferry_avx2 STATIC backend/cpu/loops.c backend/cpu/formula_loops.c
                backend/cpu/lanes.c backend/cpu/stencil_loops.c backend/cpu/resample_loops.c)
    target_link_libraries(ferry_avx2 PRIVATE ferry_internal)
    target_compile_options(ferry_avx2 PRIVATE -mavx2)
    target_compile_definitions(ferry_avx2 PRIVATE FY_FOR_AVX2)
    target_compile_definitions(ferry_core PRIVATE FY_HAS_AVX2_KERNELS)
    target_link_libraries(ferry_core PUBLIC ferry_avx2)
endif()

add_library(ferry SHARED)
add_library(ferry::ferry ALIAS ferry)
target_link_libraries(ferry PRIVATE ferry_core)
target_include_directories(ferry INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                           $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(ferry PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
# The pool's threads outlive any dlclose, and the CUDA runtime and FFTW inside are nobody else's.
target_link_options(ferry PRIVATE LINKER:-z,nodelete LINKER:--exclude-libs,ALL LINKER:--as-needed)

if(ferry_has_cuda)
    # The tests link this to a mock of CUDA's runtime too.
    file(GLOB cuda_calls CONFIGURE_DEPENDS backend/cuda/*.c)
    list(FILTER cuda_calls EXCLUDE REGEX "/absent.c$")
    add_library(ferry_cuda_calls OBJECT ${cuda_calls})
    target_link_libraries(ferry_cuda_calls PUBLIC ferry_internal)
    target_include_directories(ferry_cuda_calls SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
    # This file embeds the headers that NVRTC compiles.
    file(GLOB embedded CONFIGURE_DEPENDS backend/cuda/prelude.cuh backend/cuda/formula/*.cuh
         backend/cuda/filter/*.cuh backend/common/*.h formula/*.h plan/*_arguments.h
         ${PROJECT_SOURCE_DIR}/include/ferry/detail/*.h)
    set_source_files_properties(backend/cuda/headers.c PROPERTIES OBJECT_DEPENDS "${embedded}"
                                COMPILE_OPTIONS "-Wa,-I${PROJECT_SOURCE_DIR}")
    include(${PROJECT_SOURCE_DIR}/cmake/architectures.cmake)
    if(NOT FERRY_CUDA_LIBRARY_DIR)
        set(FERRY_CUDA_LIBRARY_DIR ${CUDAToolkit_LIBRARY_DIR})
    endif()
    target_compile_definitions(ferry_cuda_calls PRIVATE ${architecture_definitions}
                               FY_CUDA_LIBRARY_DIR="${FERRY_CUDA_LIBRARY_DIR}")
    file(GLOB cuda_kernels CONFIGURE_DEPENDS backend/cuda/*.cu)
    target_sources(ferry PRIVATE ${cuda_kernels} $<TARGET_OBJECTS:ferry_cuda_calls>)
    # Machine code for five architectures would otherwise be three quarters of the library.
    target_compile_options(ferry PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Xfatbin=-compress-all>")
    target_link_libraries(ferry PRIVATE CUDA::cudart_static)
else()
    target_sources(ferry PRIVATE backend/cuda/absent.c)
endif()
