find_package(CLI11 REQUIRED)
find_package(indicators REQUIRED)
add_compile_options(-O1)  # The programs only parse, call and print.
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)  # Otherwise libraries and programs could not share precompiled headers.

add_library(vrecon_program STATIC help.cpp program.cpp)
vrecon_precompile_headers(vrecon_program CLI/CLI.hpp)
target_link_libraries(vrecon_program PUBLIC vrecon::part::core CLI11::CLI11 PRIVATE indicators::indicators)
vrecon_use_version(program.cpp)

set(program_folder ${CMAKE_INSTALL_BINDIR})
if(SKBUILD)
  set(program_folder ${SKBUILD_SCRIPTS_DIR})
endif()

# vrecon_program(NAME LIBRARY...) makes vrecon-NAME from NAME.cpp.
function(vrecon_program name)
  add_executable(vrecon-${name} ${name}.cpp)
  target_link_libraries(vrecon-${name} PRIVATE vrecon_program ${ARGN})
  target_include_directories(vrecon-${name} PRIVATE ../src)
  target_precompile_headers(vrecon-${name} REUSE_FROM vrecon_program)
  set_target_properties(vrecon-${name} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  add_dependencies(products vrecon-${name})
  install(TARGETS vrecon-${name} DESTINATION ${program_folder} COMPONENT programs)
endfunction()

vrecon_program(eval vrecon::files nlohmann_json::nlohmann_json)
vrecon_program(fuse vrecon::vrecon)
vrecon_program(rig vrecon::io)
vrecon_program(simulate vrecon::part::synth)
if(VRECON_WITH_TORCH)
  vrecon_program(train vrecon::train)
endif()
if(VRECON_SPECULAR)
  vrecon_program(specular vrecon::specular)
endif()
