find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 3 CONFIG REQUIRED)
add_compile_options(-O1)  # Bindings compute nothing.

# The build folder holds a working package, for ./run and the tests.
set(package ${CMAKE_CURRENT_BINARY_DIR}/vrecon)
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS vrecon/*.py vrecon/*.pyi vrecon/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()

add_library(python_support STATIC src/support.cpp)
set_target_properties(python_support PROPERTIES CXX_VISIBILITY_PRESET hidden)
target_link_libraries(python_support PUBLIC vrecon::core pybind11::module)

# vrecon_module(NAME SOURCE...)
function(vrecon_module name)
  pybind11_add_module(${name} NO_EXTRAS ${ARGN})
  target_link_libraries(${name} PRIVATE python_support)
  target_link_options(${name} PRIVATE LINKER:--exclude-libs,ALL)
  # An environment's libraries lie three folders above site-packages/vrecon.
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH $ORIGIN/../../..)
  install(TARGETS ${name} DESTINATION vrecon COMPONENT python EXCLUDE_FROM_ALL)
endfunction()

vrecon_module(_core src/core.cpp src/rigs.cpp src/meshes.cpp src/live.cpp src/stages.cpp)
target_link_libraries(_core PRIVATE vrecon::implicit)
set_property(SOURCE src/core.cpp PROPERTY COMPILE_DEFINITIONS VRECON_VERSION="${PROJECT_VERSION}")
if(NOT VRECON_GPU_TARGETS_ONLY)
  target_sources(_core PRIVATE src/files.cpp)
  target_link_libraries(_core PRIVATE vrecon::vrecon)
  target_compile_definitions(_core PRIVATE VRECON_WITH_FILES)
endif()
if(TARGET vrecon::specular)
  vrecon_module(specular src/specular.cpp)
  target_link_libraries(specular PRIVATE vrecon::specular)
endif()
