find_package(CLI11 REQUIRED)
find_package(indicators REQUIRED)
add_compile_options(-O1)  # The programs only parse, call and print.

add_library(vrecon_program STATIC help.cpp program.cpp)
target_link_libraries(vrecon_program PUBLIC vrecon::part::core CLI11::CLI11 PRIVATE indicators::indicators)
target_compile_definitions(vrecon_program PRIVATE VRECON_VERSION="${PROJECT_VERSION}")
set_target_properties(vrecon_program PROPERTIES UNITY_BUILD ON)

set(program_folder ${CMAKE_INSTALL_BINDIR})
if(SKBUILD)
  set(program_folder ${SKBUILD_SCRIPTS_DIR})
endif()

# vrecon_program(NAME LIBRARY...) makes vrecon-NAME from NAME.cpp.
function(vrecon_program name)
  add_executable(vrecon-${name} ${name}.cpp)
  target_link_libraries(vrecon-${name} PRIVATE vrecon_program ${ARGN})
  target_include_directories(vrecon-${name} PRIVATE ../src)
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
