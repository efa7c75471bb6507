# `cmake --install` and CPack. See docs/install.md.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(DIRECTORY include/ TYPE INCLUDE FILES_MATCHING PATTERN *.hpp PATTERN *.ipp PATTERN page EXCLUDE)
install(FILES ${vtx_generated_dir}/vtx_page_files.inc DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/vtx/generated)
install(FILES CHANGELOG.md CITATION.cff LICENSE THIRD_PARTY_NOTICES.md TYPE DOC)

set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/vtx)
configure_package_config_file(cmake/vtxConfig.cmake.in package/vtxConfig.cmake INSTALL_DESTINATION ${package_dir}
                              PATH_VARS CMAKE_INSTALL_INCLUDEDIR NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(package/vtxConfigVersion.cmake COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES cmake/components.cmake cmake/library.cmake cmake/torch.cmake ${PROJECT_BINARY_DIR}/package/vtxConfig.cmake
              ${PROJECT_BINARY_DIR}/package/vtxConfigVersion.cmake DESTINATION ${package_dir})

if(VTX_BUILD_PROGRAMS)
  # They look for their libraries in their own prefix, which may be a conda environment, and where they were built.
  set_target_properties(vtx vtx-models PROPERTIES EXCLUDE_FROM_ALL OFF INSTALL_RPATH $ORIGIN/../lib
                        INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS vtx vtx-models)
endif()

set(CPACK_GENERATOR TGZ)
set(CPACK_SYSTEM_NAME ${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CHECKSUM SHA256)
set(CPACK_SOURCE_IGNORE_FILES ${PROJECT_SOURCE_DIR}/build/ ${PROJECT_SOURCE_DIR}/runs/ /[.]git/)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
