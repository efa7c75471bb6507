# This repository's own programs. They compile the headers' non-template code (impl/*.ipp) once, into
# two static libraries, so that an experiment rebuilds in seconds.

set(VTX_HOST_LAYERS core io media text data samplers metrics analysis report)
set(VTX_TORCH_LAYERS kernels nn cluster encoders losses decoding models train search experiment)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers)

# vtx_compiled_library(NAME HEADER_TARGET LAYER...): one aggregate unit a layer.
function(vtx_compiled_library name headers)
  add_library(${name} STATIC EXCLUDE_FROM_ALL)
  foreach(layer IN LISTS ARGN)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS include/vtx/${layer}/*.ipp)
    set_source_files_properties(${sources} PROPERTIES LANGUAGE CXX UNITY_GROUP ${layer})
    target_sources(${name} PRIVATE ${sources})
  endforeach()
  set_target_properties(${name} PROPERTIES UNITY_BUILD_MODE GROUP LINKER_LANGUAGE CXX)
  target_compile_definitions(${name} PUBLIC VTX_SEPARATE_COMPILATION)
  target_link_libraries(${name} PUBLIC ${headers})
endfunction()

set(VTX_HOST_PRECOMPILED <algorithm> <chrono> <filesystem> <format> <fstream> <functional> <iostream> <map>
    <ranges> <unordered_map> <boost/json.hpp> <boost/pfr.hpp> <xtensor/containers/xtensor.hpp>)
set(VTX_TORCH_PRECOMPILED ${VTX_HOST_PRECOMPILED} <torch/nn/module.h> <torch/utils.h>)

vtx_compiled_library(vtx_host_compiled vtx_host ${VTX_HOST_LAYERS})
target_precompile_headers(vtx_host_compiled PRIVATE ${VTX_HOST_PRECOMPILED})
vtx_compiled_library(vtx_compiled vtx_torch ${VTX_TORCH_LAYERS})
target_precompile_headers(vtx_compiled PRIVATE ${VTX_TORCH_PRECOMPILED})
target_link_libraries(vtx_compiled PUBLIC vtx_host_compiled)
if(VTX_WITH_HTTPLIB)
  # One unit gets what vtx::serve adds, so an edit to the page recompiles nothing else.
  set_source_files_properties(include/vtx/search/impl/web_server.ipp PROPERTIES
    COMPILE_DEFINITIONS VTX_WITH_HTTPLIB=1 COMPILE_OPTIONS "-I${vtx_generated_dir};-isystem${VTX_HTTPLIB_INCLUDE_DIR}")
endif()

# vtx_program(NAME SOURCE...): links LibTorch only if a source includes a layer that needs it, which
# keeps the text programs quick to build and to start.
function(vtx_program name)
  list(JOIN VTX_TORCH_LAYERS "|" torch_layers)
  set(library vtx_host_compiled)
  foreach(source IN LISTS ARGN)
    file(STRINGS ${source} uses_torch REGEX "#include <(vtx/((${torch_layers})/|[a-z0-9_]+\\.hpp)|torch/)")
    if(uses_torch)
      set(library vtx_compiled)
    endif()
  endforeach()
  add_executable(${name} EXCLUDE_FROM_ALL ${ARGN})
  target_link_libraries(${name} PRIVATE ${library})
  target_precompile_headers(${name} REUSE_FROM ${library})
endfunction()

# Two programs share the commands; tools/vtx/hand_over.cpp says why.
file(GLOB shared_sources CONFIGURE_DEPENDS tools/vtx/*.cpp)
list(FILTER shared_sources EXCLUDE REGEX "/hand_over\\.cpp$")
add_library(vtx_commands OBJECT EXCLUDE_FROM_ALL ${shared_sources})
target_link_libraries(vtx_commands PRIVATE vtx_host_compiled)
target_precompile_headers(vtx_commands REUSE_FROM vtx_host_compiled)
file(GLOB model_sources CONFIGURE_DEPENDS tools/vtx/models/*.cpp)
vtx_program(vtx-models ${model_sources})
vtx_program(vtx ${PROJECT_SOURCE_DIR}/tools/vtx/hand_over.cpp)
target_link_libraries(vtx-models PRIVATE vtx_commands)
target_link_libraries(vtx PRIVATE vtx_commands)

add_custom_target(benchmarks)
add_custom_target(experiments)
# Each experiment and benchmark is one file, and its program has that file's name.
file(GLOB_RECURSE single_files CONFIGURE_DEPENDS experiments/*.cpp benchmarks/*.cpp)
foreach(source IN LISTS single_files)
  cmake_path(GET source STEM name)
  vtx_program(${name} ${source})
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
  string(REGEX MATCH "^[a-z]+" group ${source})
  add_dependencies(${group} ${name})
  if(group STREQUAL experiments)
    # Beside the program, not in it: a new commit then recompiles nothing, and checkpoints stay valid.
    add_custom_target(${name}_commit COMMAND sh ${PROJECT_SOURCE_DIR}/cmake/commit.sh
                      ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${name}.commit WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    add_dependencies(${name} ${name}_commit)
  endif()
endforeach()
