# Points FFTW_DOUBLE and FFTW_SINGLE at the static libraries beside them, if a shared library can
# hold those. A static FFTW is Ferry's alone. A shared one has the program's planner and thread
# count, and a preloaded MKL takes its symbols over.
include(CheckCSourceCompiles)
include(CMakePushCheckState)

string(REGEX REPLACE "\\.so[.0-9]*$" .a static_double ${FFTW_DOUBLE})
string(REGEX REPLACE "\\.so[.0-9]*$" .a static_single ${FFTW_SINGLE})
cmake_push_check_state(RESET)
set(CMAKE_REQUIRED_LINK_OPTIONS -shared -Wl,--exclude-libs,ALL)
set(CMAKE_REQUIRED_LIBRARIES ${static_double} ${static_single} m)
check_c_source_compiles("void fftw_plan_guru64_dft(void), fftwf_plan_guru64_dft(void);
    int main(void) { fftw_plan_guru64_dft(); fftwf_plan_guru64_dft(); }" FERRY_HAS_STATIC_FFTW)
cmake_pop_check_state()
if(FERRY_HAS_STATIC_FFTW)
    set(FFTW_DOUBLE ${static_double})
    set(FFTW_SINGLE ${static_single})
else()
    message(STATUS "Ferry: no static, position-independent FFTW, so Ferry shares the program's")
endif()
