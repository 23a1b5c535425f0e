# Install rules, the files for find_package(txlane), and packages.

include(CMakePackageConfigHelpers)
set(txlane_config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/txlane)

install(TARGETS txlane EXPORT txlane-targets)
install(DIRECTORY include/txlane TYPE INCLUDE)
install(EXPORT txlane-targets NAMESPACE txlane:: DESTINATION ${txlane_config_dir})
install(FILES LICENSE README.md TYPE DOC)
if(TXLANE_BUILD_COMMAND)
  install(TARGETS txlane_command)
endif()

configure_package_config_file(cmake/txlane-config.cmake.in txlane-config.cmake
  INSTALL_DESTINATION ${txlane_config_dir})
write_basic_package_version_file(txlane-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/txlane-config.cmake ${PROJECT_BINARY_DIR}/txlane-config-version.cmake
  DESTINATION ${txlane_config_dir})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The txlane maintainers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6, libstdc++6")
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  include(CPack)
endif()
