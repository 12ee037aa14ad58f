add_library(ferry_commands OBJECT bench.c compute.c convert.c fft.c filter.c frames.c info.c input.c
                                  launcher.c main.c pipes.c progress.c request.c resample.c result.c
                                  show.c signals.c values.c)
target_link_libraries(ferry_commands PUBLIC ferry_io_objects Threads::Threads)

find_package(PNG QUIET)
if(PNG_FOUND)
    target_compile_definitions(ferry_commands PRIVATE HAS_PNG)
    target_link_libraries(ferry_commands PUBLIC PNG::PNG)
else()
    message(STATUS "Ferry: no libpng, so the command will not show pictures")
endif()
if(ferry_has_cuda)
    target_compile_definitions(ferry_commands PRIVATE HAS_CUDA)
    target_link_libraries(ferry_commands PUBLIC CUDA::cudart_static)
endif()

file(RELATIVE_PATH lib_from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
function(add_command target name team)
    add_executable(${target} ${team})
    target_link_libraries(${target} PRIVATE ferry_commands ferry_io_objects ${ARGN})
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name}
                                               INSTALL_RPATH "$ORIGIN/${lib_from_bin}")
    install(TARGETS ${target})
    add_dependencies(ferry_installed ${target})
endfunction()

add_command(ferry_command ferry team_alone.c)
if(FERRY_MPI)
    add_command(ferry_mpi_command ferry-mpi team_mpi.c ferry_mpi)
endif()
