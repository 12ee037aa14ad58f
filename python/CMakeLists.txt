find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
target_compile_options(nanobind-static PRIVATE -w)
target_link_libraries(_core PRIVATE ferry ferry_io)

# The build tree's python/ is ready for PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/ferry)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ferry ferry/*.py*)
foreach(module ${modules})
    configure_file(ferry/${module} ${package}/${module} COPYONLY)
endforeach()

# A wheel holds no links, so each library goes in once, under its soname.
install(TARGETS _core LIBRARY DESTINATION ferry COMPONENT python EXCLUDE_FROM_ALL)
foreach(library ferry ferry_io)
    install(FILES $<TARGET_FILE:${library}> DESTINATION ferry
            RENAME $<TARGET_SONAME_FILE_NAME:${library}> COMPONENT python EXCLUDE_FROM_ALL)
endforeach()
