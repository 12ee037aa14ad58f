# This links only the views and the planner, so it also proves that they need nothing else.
file(GLOB plan_tests CONFIGURE_DEPENDS *.c)
add_executable(ferry_plan_tests ${plan_tests} ../support/main.c)
target_include_directories(ferry_plan_tests PRIVATE .. ${PROJECT_SOURCE_DIR}/src
                                                    ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ferry_plan_tests PRIVATE $<TARGET_OBJECTS:ferry_plan> ${CMOCKA} m)
add_dependencies(ferry_plan_tests ferry_plan)
add_test(NAME plans COMMAND ferry_plan_tests)
