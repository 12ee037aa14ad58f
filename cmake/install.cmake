include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/ferry)

install(TARGETS ferry EXPORT ferry)
install(DIRECTORY include/ferry TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT ferry NAMESPACE ferry:: FILE ferry-core.cmake DESTINATION ${package_dir})
install(FILES cmake/ferry-config.cmake DESTINATION ${package_dir})
if(FERRY_MPI)
    install(TARGETS ferry_mpi EXPORT ferry-mpi)
    install(EXPORT ferry-mpi NAMESPACE ferry:: DESTINATION ${package_dir})
endif()
write_basic_package_version_file(ferry-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/ferry-config-version.cmake DESTINATION ${package_dir})

# Relative, so that `cmake --install --prefix` and a moved tree both work.
file(RELATIVE_PATH include_from_lib ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/ferry.pc.in ferry.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/ferry.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
