# Sets VRECON_WITH_CUDA. Without it the .cu files are compiled as C++, and --device cuda is an error.
set(VRECON_WITH_CUDA OFF)
if(VRECON_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()

# CMake stops at an nvcc that does not work, such as one that is older than the C++ compiler. So it is tried out first.
set(nvcc_status "not found")
if(VRECON_CUDA AND CMAKE_CUDA_COMPILER)
  set(host_compiler ${CMAKE_CXX_COMPILER})
  if(CMAKE_CUDA_HOST_COMPILER)
    set(host_compiler ${CMAKE_CUDA_HOST_COMPILER})
  endif()
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} -ccbin ${host_compiler} -std=c++20 -arch=sm_75
                          ${CMAKE_CURRENT_LIST_DIR}/probe.cu -o ${PROJECT_BINARY_DIR}/CMakeFiles/cuda_probe
                  RESULT_VARIABLE nvcc_status OUTPUT_VARIABLE nvcc_output ERROR_VARIABLE nvcc_output)
  if(NOT nvcc_status EQUAL 0)
    string(REGEX MATCH "[^\n]*(error|fatal)[^\n]*" reason "${nvcc_output}")
    message(WARNING "vrecon is built without CUDA, because ${CMAKE_CUDA_COMPILER} cannot compile C++20 with "
                    "${host_compiler}. For g++ 14 it takes CUDA 12.8 or later.\n${reason}")
  endif()
endif()

if(nvcc_status EQUAL 0)
  set(VRECON_WITH_CUDA ON)
  set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER} CACHE FILEPATH "")
  # A GPU runs the code of an earlier one of its generation, so each generation from Turing on is compiled for once, as
  # far as this nvcc knows them. The last also leaves PTX, from which the driver compiles for later ones.
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --list-gpu-code OUTPUT_VARIABLE known_gpus)
  set(architectures "")
  foreach(generation IN ITEMS 75 80 90 100 120)
    if(known_gpus MATCHES "sm_${generation}")
      list(TRANSFORM architectures REPLACE "^([0-9]+)$" "\\1-real")
      list(APPEND architectures ${generation})
    endif()
  endforeach()
  set(CMAKE_CUDA_ARCHITECTURES "${architectures}" CACHE STRING "GPUs to compile for")
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # Debian 12's CMake 3.25.1 does not know it.
  set(CMAKE_CUDA_EXTENSIONS OFF)
  set(CMAKE_INCLUDE_SYSTEM_FLAG_CUDA -I)  # In a system header, such as Eigen's, what prelude.cuh looks for is hidden.
  set(cuda_options --expt-relaxed-constexpr --Werror=all-warnings -lineinfo -Xcompiler=-fopenmp
                   --pre-include=${PROJECT_SOURCE_DIR}/src/core/cuda/prelude.cuh)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
endif()
