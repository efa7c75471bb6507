# The header-only targets: vtx::host for the layers without LibTorch, vtx::vtx for everything, and vtx::serve
# to add the search page and its server.
#
# Both the source tree and the installed package read this file. They set vtx_include_dir, vtx_generated_dir, and
# vtx_imported to nothing or to IMPORTED.

find_package(Boost 1.91 REQUIRED CONFIG COMPONENTS json program_options)
find_package(range-v3 REQUIRED)
find_package(Threads REQUIRED)
include(${CMAKE_CURRENT_LIST_DIR}/torch.cmake)
find_package(xtensor REQUIRED)

add_library(vtx_host INTERFACE ${vtx_imported})
add_library(vtx::host ALIAS vtx_host)
target_include_directories(vtx_host INTERFACE ${vtx_include_dir})
target_compile_features(vtx_host INTERFACE cxx_std_23)
target_link_libraries(vtx_host INTERFACE Boost::json Boost::program_options range-v3::range-v3 Threads::Threads xtensor)

add_library(vtx_torch INTERFACE ${vtx_imported})
add_library(vtx::vtx ALIAS vtx_torch)
target_link_libraries(vtx_torch INTERFACE vtx_host torch)

add_library(vtx_serve INTERFACE ${vtx_imported})
add_library(vtx::serve ALIAS vtx_serve)
target_link_libraries(vtx_serve INTERFACE vtx_torch)
target_include_directories(vtx_serve INTERFACE ${vtx_generated_dir})

option(VTX_NATIVE "Use every instruction that this machine has; turn off to run the build elsewhere" ON)
if(VTX_NATIVE)
  target_compile_options(vtx_host INTERFACE -march=native)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/components.cmake)
