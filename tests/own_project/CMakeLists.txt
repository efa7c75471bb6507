# A project of a user's own, which takes only vtx's headers.
cmake_minimum_required(VERSION 4.4)
project(own_project LANGUAGES CXX)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

add_subdirectory(../.. vtx)
add_executable(own_experiment ../../experiments/quickstart.cpp)
target_link_libraries(own_experiment PRIVATE vtx::vtx)
