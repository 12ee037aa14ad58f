find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# STABLE_ABI takes effect in a wheel for Python 3.12 or later.
file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core STABLE_ABI NOMINSIZE NB_SUPPRESS_WARNINGS ${sources})
get_target_property(nanobind_library _core LINK_LIBRARIES)
list(FILTER nanobind_library INCLUDE REGEX "^nanobind")
target_compile_options(${nanobind_library} PRIVATE -w)
target_link_libraries(_core PRIVATE ferry ferry_io)

# The build tree's python/ is ready for PYTHONPATH.
set(package ${CMAKE_CURRENT_BINARY_DIR}/ferry)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/lib)
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ferry ferry/*.py*)
foreach(module ${modules})
    configure_file(ferry/${module} ${package}/${module} COPYONLY)
endforeach()

if(SKBUILD)
    # A wheel holds no links, so each library goes in once, under its soname.
    foreach(library ferry ferry_io)
        install(FILES $<TARGET_FILE:${library}> DESTINATION ferry/lib
                RENAME $<TARGET_SONAME_FILE_NAME:${library}> COMPONENT python)
    endforeach()
    install(TARGETS _core LIBRARY DESTINATION ferry COMPONENT python)
    install(TARGETS ferry_command RUNTIME DESTINATION ferry/bin COMPONENT python)
    install(FILES _ferry_command.py DESTINATION . COMPONENT python)
    # NVIDIA's wheels. cuda-pathfinder passes them over once PyTorch has loaded another version.
    set_target_properties(ferry PROPERTIES
                          INSTALL_RPATH $ORIGIN/../../nvidia/cu${CUDAToolkit_VERSION_MAJOR}/lib)
endif()
