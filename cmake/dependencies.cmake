# What vrecon's targets link. The build reads this, and so does find_package(vrecon), since the libraries are static.
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(meshoptimizer REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Threads REQUIRED)
if(VRECON_WITH_CUDA)
  find_package(CUDAToolkit REQUIRED)
endif()

# vrecon_find_libraries(TARGET NAME...) is for libraries whose own CMake package is missing or does too much.
function(vrecon_find_libraries target)
  if(TARGET ${target})
    return()
  endif()
  add_library(${target} INTERFACE IMPORTED)
  foreach(name IN LISTS ARGN)
    find_library(VRECON_${name}_LIBRARY ${name} REQUIRED)
    target_link_libraries(${target} INTERFACE ${VRECON_${name}_LIBRARY})
  endforeach()
endfunction()

# PyTorch's package would turn on CUDA and its compiler flags for the whole project.
vrecon_find_libraries(vrecon_torch torch_cpu c10)
# Its CUDA half registers itself when it is loaded; no symbol asks for it.
cmake_path(GET VRECON_torch_cpu_LIBRARY PARENT_PATH vrecon_torch_folder)
if(VRECON_WITH_CUDA AND EXISTS ${vrecon_torch_folder}/libtorch_cuda.so)
  target_link_libraries(vrecon_torch INTERFACE
                        -Wl,--push-state,--no-as-needed,${vrecon_torch_folder}/libtorch_cuda.so,--pop-state)
endif()

if(NOT VRECON_GPU_TARGETS_ONLY)
  find_package(assimp REQUIRED)
  find_package(embree 4 REQUIRED)
  find_package(OpenCV REQUIRED COMPONENTS core imgcodecs imgproc objdetect)
  find_package(pugixml REQUIRED)
  find_package(realsense2 REQUIRED)
  find_package(yaml-cpp REQUIRED)
  vrecon_find_libraries(vrecon_codecs avformat avcodec avutil lz4 sqlite3 zstd)
  if(VRECON_SPECULAR)
    vrecon_find_libraries(vrecon_healpix healpix_cxx)
  endif()
endif()
