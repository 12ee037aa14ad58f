find_library(CMOCKA cmocka REQUIRED)

file(GLOB test_sources CONFIGURE_DEPENDS view/*_test.c runtime/*_test.c transfer/*_test.c
     blocks/*_test.c verbs/*_test.c pipeline/*_test.c)
add_library(suite OBJECT ${test_sources} launch/another_file.c
                         release/layouts.c support/arrays.c support/main.c support/places.c
                         support/reference.c support/stores.c)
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
add_subdirectory(plan)
add_subdirectory(launch)
add_subdirectory(backend)
add_subdirectory(release)

add_library(mock_system MODULE support/mock_system.c)
target_link_libraries(mock_system PRIVATE ${CMAKE_DL_LIBS})

if(ferry_has_cuda)
    foreach(name accidents guest)
        add_executable(ferry_${name} runtime/${name}.cu)
        target_include_directories(ferry_${name} PRIVATE .)
        target_link_libraries(ferry_${name} PRIVATE ferry Threads::Threads)
    endforeach()
endif()
if(FERRY_MPI)
    add_executable(ferry_mpi_tests mpi/main.c)
    target_link_libraries(ferry_mpi_tests PRIVATE ferry_mpi)
endif()
