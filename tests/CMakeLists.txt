find_library(CMOCKA cmocka REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS *_test.c)
add_library(suite OBJECT ${test_sources} layouts.c kernels/another_file.c support/arrays.c
                         support/main.c support/reference.c)
target_include_directories(suite PUBLIC . ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(suite PUBLIC ${CMOCKA} Threads::Threads m)

add_executable(ferry_tests)
target_link_libraries(ferry_tests PRIVATE suite ferry)
if(ferry_has_cuda)
    target_sources(ferry_tests PRIVATE support/device_cuda.c)
    target_link_libraries(ferry_tests PRIVATE CUDA::cudart_static)
else()
    target_sources(ferry_tests PRIVATE support/device_absent.c)
endif()
add_test(NAME suite COMMAND ferry_tests)
add_subdirectory(kernels)
add_subdirectory(release)

add_library(mock_system MODULE support/mock_system.c)
target_link_libraries(mock_system PRIVATE ${CMAKE_DL_LIBS})

if(ferry_has_cuda)
    foreach(name accidents guest)
        add_executable(ferry_${name} ${name}.cu)
        target_link_libraries(ferry_${name} PRIVATE ferry Threads::Threads)
    endforeach()

    add_executable(ferry_machines mock_cuda/machines.cu mock_cuda/runtime.cpp mock_cuda/kernels.cpp)
    set_source_files_properties(mock_cuda/kernels.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fno-strict-aliasing")
    set_target_properties(ferry_machines PROPERTIES CUDA_RUNTIME_LIBRARY None)
    target_link_libraries(ferry_machines PRIVATE ferry_core ferry_cuda_calls)
endif()
if(FERRY_MPI)
    add_executable(ferry_mpi_tests mpi/main.c)
    target_link_libraries(ferry_mpi_tests PRIVATE ferry_mpi)
endif()

# The same suite on two simulated GPUs, which is of most use under a sanitizer.
if(FERRY_SANITIZE)
    add_executable(ferry_simulated_tests simulator/backend.cpp simulator/kernels.cpp
                                         simulator/machine.cpp simulator/shortage.cpp)
    foreach(function malloc calloc realloc posix_memalign pthread_create)
        target_link_options(ferry_simulated_tests PRIVATE LINKER:--wrap=${function})
    endforeach()
    target_link_libraries(ferry_simulated_tests PRIVATE suite ferry_core kernels_c kernels_c_checked
                                                        kernels_cpp kernels_cpp_checked)
    target_compile_options(ferry_simulated_tests PRIVATE -fno-strict-aliasing)
endif()
