# Types, errors, files, images and threads; devices, buffers and kernel launches.
# The mock GPU of the tests replaces runtime.cpp.
vrecon_part(
  APART cuda/runtime.cpp
  HEADERS core/allocator.hpp core/buffer.hpp core/device.hpp core/error.hpp core/files.hpp core/image.hpp core/light.hpp
          core/names.hpp core/parallel.hpp core/progress.hpp core/settings.hpp core/types.hpp core/warning.hpp)
target_link_libraries(${part} PUBLIC Eigen3::Eigen fmt::fmt OpenMP::OpenMP_CXX Threads::Threads)
if(VRECON_WITH_CUDA)
  target_link_libraries(${part} PRIVATE CUDA::cudart_static)
  set_property(SOURCE cuda/runtime.cpp PROPERTY COMPILE_DEFINITIONS VRECON_WITH_CUDA)
endif()
