cmake_minimum_required(VERSION 4.4)
project(vtx VERSION 0.1.0 DESCRIPTION "Video-text retrieval and captioning research framework" LANGUAGES CXX)

option(VTX_BUILD_PROGRAMS "Build the vtx program, experiments, tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

include(cmake/library.cmake)
include(cmake/components.cmake)
if(VTX_BUILD_PROGRAMS)
  include(cmake/programs.cmake)
  include(cmake/export.cmake)
  enable_testing()
  add_subdirectory(tests)
endif()
