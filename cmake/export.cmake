# `vtx export` carries the Python package tools/vtx_export, as initialisers {"name", "text"}.
block(SCOPE_FOR VARIABLES)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tools/vtx_export/*.py)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
  set(entries "")
  foreach(source IN LISTS sources)
    cmake_path(GET source FILENAME name)
    file(READ ${source} text)
    string(APPEND entries "{\"${name}\", R\"python(${text})python\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/vtx_export_files.inc CONTENT "@entries@" @ONLY)
  set_source_files_properties(tools/vtx/models/export.cpp PROPERTIES
                              INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
endblock()
