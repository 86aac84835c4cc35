# The headers, the CMake package and the licences. Each target installs itself; the weights are inside vrecon::implicit.
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/vrecon)
configure_file(cmake/vrecon-config.cmake.in package/vrecon-config.cmake @ONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/vrecon-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/vrecon-config.cmake ${PROJECT_BINARY_DIR}/package/vrecon-config-version.cmake
              cmake/dependencies.cmake DESTINATION ${package_folder} COMPONENT library)
install(EXPORT vrecon-targets NAMESPACE vrecon:: DESTINATION ${package_folder} COMPONENT library)
install(DIRECTORY include/vrecon TYPE INCLUDE COMPONENT library)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/vrecon COMPONENT library)
install(FILES data/README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/vrecon RENAME model-card.md COMPONENT library)
