# The header-only targets: vtx::host for the layers without LibTorch, vtx::vtx for everything, and vtx::serve
# to add the search page and its server.

set(VTX_HOST_LAYERS core io media text data samplers metrics analysis report)
set(VTX_TORCH_LAYERS kernels nn cluster encoders losses decoding models train search experiment)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

find_package(Boost 1.91 REQUIRED CONFIG COMPONENTS json program_options)
find_package(range-v3 REQUIRED)
find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/torch.cmake)
find_package(xtensor REQUIRED)

# vtx_glob(OUT PATTERN LAYER...): the files that match PATTERN in the layers' folders.
function(vtx_glob out pattern)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/include/vtx/\\1/${pattern}")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${out} ${files} PARENT_SCOPE)
endfunction()

add_library(vtx_host INTERFACE)
add_library(vtx::host ALIAS vtx_host)
vtx_glob(host_headers *.hpp ${VTX_HOST_LAYERS})
target_sources(vtx_host INTERFACE FILE_SET HEADERS BASE_DIRS include FILES ${host_headers})
target_compile_features(vtx_host INTERFACE cxx_std_23)
target_link_libraries(vtx_host INTERFACE Boost::json Boost::program_options range-v3::range-v3 Threads::Threads xtensor)

add_library(vtx_torch INTERFACE)
add_library(vtx::vtx ALIAS vtx_torch)
vtx_glob(torch_headers *.hpp ${VTX_TORCH_LAYERS})
file(GLOB umbrella_headers CONFIGURE_DEPENDS include/vtx/*.hpp)
target_sources(vtx_torch INTERFACE FILE_SET HEADERS BASE_DIRS include FILES ${torch_headers} ${umbrella_headers})
target_link_libraries(vtx_torch INTERFACE vtx_host torch)

add_library(vtx_serve INTERFACE)
add_library(vtx::serve ALIAS vtx_serve)
target_link_libraries(vtx_serve INTERFACE vtx_torch)
target_include_directories(vtx_serve INTERFACE ${PROJECT_BINARY_DIR}/generated)
block(SCOPE_FOR VARIABLES)
  # The page's files become initialisers {"/name", "text"}.
  vtx_glob(page_files page/* search)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page_files})
  set(entries "")
  foreach(file IN LISTS page_files)
    cmake_path(GET file FILENAME name)
    file(READ ${file} text)
    string(APPEND entries "{\"/${name}\", R\"vtx_page(${text})vtx_page\"},\n")
  endforeach()
  file(CONFIGURE OUTPUT generated/vtx_page_files.inc CONTENT "@entries@" @ONLY)
endblock()

option(VTX_NATIVE "Use every instruction that this machine has; turn off to run the build elsewhere" ON)
if(VTX_NATIVE)
  target_compile_options(vtx_host INTERFACE -march=native)
endif()
