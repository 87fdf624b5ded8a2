# What `cmake --install` copies, and the Debian packages that `cpack` makes of it.

include(CMakePackageConfigHelpers)
# Not GNUInstallDirs' choice, which is fixed when configuring, before the prefix is known.
set(config_dir lib/cmake/graphd)

# The headers have a root of their own, since they include "runtime/core/...".
set_target_properties(graphd_client PROPERTIES EXPORT_NAME client)
install(TARGETS graphd_client graphd_wire graphd_proto graphd_core EXPORT graphd
  ARCHIVE DESTINATION lib COMPONENT library
  INCLUDES DESTINATION include/graphd)
install(DIRECTORY client/cpp/graphd DESTINATION include/graphd COMPONENT library)
install(DIRECTORY runtime/core DESTINATION include/graphd/runtime COMPONENT library
  FILES_MATCHING PATTERN *.h)
install(DIRECTORY proto/graphd/v1 DESTINATION share/graphd/proto/graphd COMPONENT library)
install(EXPORT graphd NAMESPACE graphd:: FILE graphd-targets.cmake
  DESTINATION ${config_dir} COMPONENT library)
write_basic_package_version_file(graphd-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES deploy/cmake/graphd-config.cmake ${PROJECT_BINARY_DIR}/graphd-config-version.cmake
  DESTINATION ${config_dir} COMPONENT library)

if(NOT GRAPHD_BUILD_PROGRAMS)
  return()
endif()

foreach(program graphd graphctl)
  install(TARGETS ${program} DESTINATION bin COMPONENT ${program})
  install(FILES deploy/completion.bash RENAME ${program}
    DESTINATION share/bash-completion/completions COMPONENT ${program})
endforeach()
install(FILES deploy/debian/graphd.service DESTINATION lib/systemd/system COMPONENT graphd)
install(FILES README.md CHANGELOG.md DESTINATION share/doc/graphd COMPONENT graphd)
install(DIRECTORY docs DESTINATION share/doc/graphd COMPONENT graphd)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_PACKAGE_CONTACT "The graphd developers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Runs tensor graphs for remote clients, and keeps the results")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_GRAPHD_PACKAGE_NAME graphd)
set(CPACK_DEBIAN_GRAPHD_DESCRIPTION "This is the daemon, with a systemd unit.")
set(CPACK_DEBIAN_GRAPHD_PACKAGE_DEPENDS adduser)
set(CPACK_DEBIAN_GRAPHD_PACKAGE_RECOMMENDS graphctl)
set(CPACK_DEBIAN_GRAPHD_PACKAGE_CONTROL_EXTRA
  ${PROJECT_SOURCE_DIR}/deploy/debian/postinst ${PROJECT_SOURCE_DIR}/deploy/debian/prerm)

set(CPACK_DEBIAN_GRAPHCTL_PACKAGE_NAME graphctl)
set(CPACK_DEBIAN_GRAPHCTL_DESCRIPTION "This is the command line, for models and workflows.")
set(CPACK_DEBIAN_GRAPHCTL_PACKAGE_RECOMMENDS graphd)
set(CPACK_DEBIAN_GRAPHCTL_PACKAGE_SUGGESTS graphviz)

set(CPACK_DEBIAN_LIBRARY_PACKAGE_NAME libgraphd-dev)
set(CPACK_DEBIAN_LIBRARY_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_LIBRARY_DESCRIPTION "This is the C++ client library, and the protocol.")
# gRPC's CMake files ask for more than its package depends on.
set(CPACK_DEBIAN_LIBRARY_PACKAGE_DEPENDS "libgrpc++-dev, libprotobuf-dev, protobuf-compiler-grpc, \
libssl-dev, libre2-dev, libc-ares-dev, zlib1g-dev, pkg-config, libfmt-dev, libeigen3-dev")

include(CPack)
