add_library(ferry_mpi SHARED blocks.c call.c halos.c chunks.c shares.c)
add_library(ferry::mpi ALIAS ferry_mpi)
target_link_libraries(ferry_mpi PUBLIC ferry MPI::MPI_C PRIVATE Threads::Threads)
target_compile_options(ferry_mpi PRIVATE -Wconversion)
# MPI's C++ bindings are long gone from the standard, and would need a library of their own.
target_compile_definitions(ferry_mpi INTERFACE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
set_target_properties(ferry_mpi PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0 EXPORT_NAME mpi
                                           INSTALL_RPATH $ORIGIN)
