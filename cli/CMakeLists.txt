find_package(CLI11 REQUIRED)
find_package(indicators REQUIRED)

add_library(vrecon_program STATIC program.cpp)
target_link_libraries(vrecon_program PUBLIC vrecon::core CLI11::CLI11 PRIVATE indicators::indicators)
target_compile_definitions(vrecon_program PRIVATE VRECON_VERSION="${PROJECT_VERSION}")

set(program_folder ${CMAKE_INSTALL_BINDIR})
if(SKBUILD)
  set(program_folder ${SKBUILD_SCRIPTS_DIR})
endif()

# vrecon_program(NAME LIBRARY...) makes vrecon-NAME from NAME.cpp.
function(vrecon_program name)
  add_executable(vrecon-${name} ${name}.cpp)
  target_link_libraries(vrecon-${name} PRIVATE vrecon_program ${ARGN})
  set_target_properties(vrecon-${name} PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
  install(TARGETS vrecon-${name} DESTINATION ${program_folder} COMPONENT programs)
endfunction()

vrecon_program(eval vrecon::io nlohmann_json::nlohmann_json)
vrecon_program(fuse vrecon::vrecon)
vrecon_program(rig vrecon::io)
vrecon_program(simulate vrecon::synth)
vrecon_program(train vrecon::train)
if(VRECON_SPECULAR)
  vrecon_program(specular vrecon::specular)
endif()
