# Sets VRECON_WITH_CUDA. Without it the .cu files are compiled as C++, and --device cuda is an error.
set(VRECON_WITH_CUDA OFF)
if(VRECON_CUDA)
  find_program(CMAKE_CUDA_COMPILER nvcc HINTS ENV CUDA_HOME PATHS /usr/local/cuda PATH_SUFFIXES bin)
endif()

if(VRECON_CUDA AND CMAKE_CUDA_COMPILER)
  set(VRECON_WITH_CUDA ON)
  set(CMAKE_CUDA_HOST_COMPILER ${CMAKE_CXX_COMPILER} CACHE FILEPATH "")
  set(CMAKE_CUDA_ARCHITECTURES 75 CACHE STRING "GPUs to compile for; the driver compiles for later ones")
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
  set(CMAKE_CUDA_STANDARD 20)
  set(CMAKE_CUDA_RUNTIME_LIBRARY None)
  enable_language(CUDA)
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)  # Debian 12's CMake 3.25.1 does not know it.
  set(CMAKE_CUDA_EXTENSIONS OFF)
  set(CMAKE_INCLUDE_SYSTEM_FLAG_CUDA -I)  # In a system header, such as Eigen's, what prelude.cuh looks for is hidden.
  set(cuda_options --expt-relaxed-constexpr --Werror=all-warnings -lineinfo -Xcompiler=-fopenmp
                   --pre-include=${PROJECT_SOURCE_DIR}/src/cuda/prelude.cuh)
  add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:${cuda_options}>")
else()
  set_source_files_properties(src/cuda/core_kernels.cu src/cuda/implicit_kernels.cu PROPERTIES LANGUAGE CXX)
endif()
