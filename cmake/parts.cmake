# The functions that src/ declares its libraries with.

# Sets OUT to the targets of the parts in these folders, such as vrecon::part::io_mesh for io/mesh.
function(vrecon_part_targets out)
  string(REPLACE / _ targets "${ARGN}")
  list(TRANSFORM targets PREPEND vrecon::part::)
  set(${out} ${targets} PARENT_SCOPE)
endfunction()

# Makes a static library of all sources in the current folder, and sets `part` to its target.
#
#   HEADERS  its public headers, in include/vrecon/; all others lie beside its sources
#   USES     the folders whose headers it includes; .ci/check_includes.py holds it to that
#   LINKS    other projects' libraries, which must not show in its public headers
#   APART    sources that must be compiled on their own
#
# Its other sources are compiled as one, since most of a file's time goes to instantiating Eigen's templates. That makes a
# build three times as fast, and means that names in anonymous namespaces must be unique within a folder.
function(vrecon_part)
  cmake_parse_arguments(PARSE_ARGV 0 given NOT_INSTALLED "" "HEADERS;USES;LINKS;APART")
  file(RELATIVE_PATH folder ${PROJECT_SOURCE_DIR}/src ${CMAKE_CURRENT_SOURCE_DIR})
  string(REPLACE / _ name ${folder})
  set(target vrecon_part_${name})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  file(GLOB_RECURSE kernel_lists CONFIGURE_DEPENDS *.cu)
  if(kernel_lists AND NOT VRECON_WITH_CUDA)
    set_source_files_properties(${kernel_lists} PROPERTIES LANGUAGE CXX)
  endif()

  add_library(${target} STATIC ${sources} ${kernel_lists})
  add_library(vrecon::part::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME part::${name} UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  set_property(SOURCE ${kernel_lists} ${given_APART} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src
                             PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:include>)
  vrecon_part_targets(used ${given_USES})
  target_link_libraries(${target} PUBLIC ${used} PRIVATE ${given_LINKS})
  set(part ${target} PARENT_SCOPE)

  if(given_NOT_INSTALLED)
    return()
  endif()
  install(TARGETS ${target} EXPORT vrecon-parts COMPONENT library)
  foreach(header IN LISTS given_HEADERS)
    cmake_path(GET header PARENT_PATH subfolder)
    install(FILES ${PROJECT_SOURCE_DIR}/include/vrecon/${header}
            DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/vrecon/${subfolder} COMPONENT library)
  endforeach()
endfunction()

# Makes vrecon::NAME, which links these PARTS and other COMPONENTS.
function(vrecon_component name)
  cmake_parse_arguments(PARSE_ARGV 1 given "" "" "COMPONENTS;PARTS")
  add_library(vrecon_${name} INTERFACE)
  add_library(vrecon::${name} ALIAS vrecon_${name})
  set_target_properties(vrecon_${name} PROPERTIES EXPORT_NAME ${name})
  vrecon_part_targets(parts ${given_PARTS})
  list(TRANSFORM given_COMPONENTS PREPEND vrecon::)
  target_link_libraries(vrecon_${name} INTERFACE ${parts} ${given_COMPONENTS})

  # Each has a file of its own, so that find_package can leave out those whose libraries are missing.
  install(TARGETS vrecon_${name} EXPORT vrecon-${name} COMPONENT library)
  install(EXPORT vrecon-${name} NAMESPACE vrecon:: DESTINATION ${VRECON_PACKAGE_FOLDER} COMPONENT library)
endfunction()

# Lets SOURCE compile in these files of data/, with VRECON_EMBED.
function(vrecon_embed source)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/data/)
  set_source_files_properties(${source} PROPERTIES COMPILE_DEFINITIONS VRECON_DATA_FOLDER="${PROJECT_SOURCE_DIR}/data"
                                                   OBJECT_DEPENDS "${ARGN}")
endfunction()

# Sets OUT to the text of a file of the project, and has CMake run again when that changes.
function(vrecon_read_text out file)
  file(READ ${PROJECT_SOURCE_DIR}/${file} text)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  set(${out} "${text}" PARENT_SCOPE)
endfunction()

# Defines VRECON_VERSION in these sources alone, so that a new version recompiles little.
function(vrecon_use_version)
  set_property(SOURCE ${ARGN} APPEND PROPERTY COMPILE_DEFINITIONS VRECON_VERSION="${PROJECT_VERSION}")
endfunction()
