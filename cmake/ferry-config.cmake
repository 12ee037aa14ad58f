# find_package(ferry) gives ferry::ferry and ferry::io. COMPONENTS mpi adds ferry::mpi.
include(${CMAKE_CURRENT_LIST_DIR}/ferry-core.cmake)

if(mpi IN_LIST ferry_FIND_COMPONENTS)
    include(CMakeFindDependencyMacro)
    if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/ferry-mpi.cmake)
        find_dependency(MPI COMPONENTS C)
        include(${CMAKE_CURRENT_LIST_DIR}/ferry-mpi.cmake)
        set(ferry_mpi_FOUND TRUE)
    elseif(ferry_FIND_REQUIRED_mpi)
        set(ferry_FOUND FALSE)
        set(ferry_NOT_FOUND_MESSAGE "This Ferry was built without MPI; run `make mpi` first")
    endif()
endif()
