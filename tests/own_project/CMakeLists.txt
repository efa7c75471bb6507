# A project of a user's own, which takes only vtx's headers. .ci/headers_only puts an experiment beside this file.
cmake_minimum_required(VERSION 4.4)
project(own_project LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

if(VTX_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(vtx GIT_REPOSITORY ${VTX_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(vtx)
else()
  find_package(vtx 0.1 REQUIRED)
  set_target_properties(vtx_host PROPERTIES SYSTEM OFF)  # so that this check sees the headers' warnings
endif()

add_executable(own_experiment experiment.cpp)
target_link_libraries(own_experiment PRIVATE vtx::vtx)
