set(with_kernels runtime_shape velocity_lookup)
if(FERRY_MPI)
    list(APPEND with_kernels acoustic_wave)
endif()

foreach(example padded_fft_stream ${with_kernels})
    set(library $<IF:$<STREQUAL:${example},acoustic_wave>,ferry_mpi,ferry>)
    add_executable(${example} ${example}.c)
    target_link_libraries(${example} PRIVATE ${library} m)
    # Once more through nvcc.
    if(ferry_has_cuda AND example IN_LIST with_kernels)
        configure_file(${example}.c ${example}.cu COPYONLY)
        add_executable(${example}_cuda ${CMAKE_CURRENT_BINARY_DIR}/${example}.cu)
        target_link_libraries(${example}_cuda PRIVATE ${library})
    endif()
endforeach()

add_executable(flat_field flat_field.c)
target_link_libraries(flat_field PRIVATE ferry_io)
