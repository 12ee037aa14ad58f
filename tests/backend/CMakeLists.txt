# The CUDA back end on a mock of CUDA's runtime.
if(ferry_has_cuda)
    add_executable(ferry_machines mock_cuda/machines.cu mock_cuda/runtime.cpp mock_cuda/kernels.cpp)
    set_source_files_properties(mock_cuda/kernels.cpp PROPERTIES COMPILE_OPTIONS "-O0;-fno-strict-aliasing")
    set_target_properties(ferry_machines PROPERTIES CUDA_RUNTIME_LIBRARY None)
    target_link_libraries(ferry_machines PRIVATE ferry_core ferry_cuda_calls)
    target_include_directories(ferry_machines PRIVATE ..)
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
