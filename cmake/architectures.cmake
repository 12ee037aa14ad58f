# Sets architecture_definitions, which tell the library what GPUs its kernels were built for.
set(listed ${CMAKE_CUDA_ARCHITECTURES})
if(listed MATCHES "^(native|all|all-major)$")
    string(MAKE_C_IDENTIFIER ${listed} keyword)
    string(TOUPPER ${keyword} keyword)
    set(listed ${CMAKE_CUDA_ARCHITECTURES_${keyword}})
endif()

set(machine_code 0)
set(oldest_ptx 9999)
foreach(entry ${listed})
    # An entry with no number leaves the choice to nvcc's own flags, so any GPU may do.
    string(REGEX MATCH "^[0-9]+" number ${entry})
    if(NOT number)
        set(number 0)
    endif()
    if(NOT entry MATCHES -virtual)
        string(APPEND machine_code ,${number})
    endif()
    if(NOT entry MATCHES -real AND number LESS oldest_ptx)
        set(oldest_ptx ${number})
    endif()
endforeach()

list(JOIN listed , listed)
set(architecture_definitions FY_ARCHITECTURES="${listed}" FY_OLDEST_PTX_ARCHITECTURE=${oldest_ptx}
                             FY_MACHINE_CODE_ARCHITECTURES=${machine_code})
