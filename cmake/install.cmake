# The CMake package and the licences. Each part installs itself and its headers, and the weights are compiled in.
include(CMakePackageConfigHelpers)
configure_file(cmake/vrecon-config.cmake.in package/vrecon-config.cmake @ONLY)
write_basic_package_version_file(${PROJECT_BINARY_DIR}/package/vrecon-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/vrecon-config.cmake ${PROJECT_BINARY_DIR}/package/vrecon-config-version.cmake
              cmake/dependencies.cmake DESTINATION ${VRECON_PACKAGE_FOLDER} COMPONENT library)
install(EXPORT vrecon-parts NAMESPACE vrecon:: DESTINATION ${VRECON_PACKAGE_FOLDER} COMPONENT library)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/vrecon COMPONENT library)
install(FILES data/README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/vrecon RENAME model-card.md COMPONENT library)
