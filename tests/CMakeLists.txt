# One Catch2 program for each folder here, named test_<folder>.

find_package(Catch2 3 REQUIRED)
add_custom_target(tests)
add_compile_options(-O0)  # the library is compiled already; the tests' own code only has to build fast
add_compile_definitions(VTX_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
set(TORCH_FOLDERS device)  # across the layers
foreach(kind HOST TORCH)
  add_library(test_support_${kind} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_precompile_headers(test_support_${kind} PRIVATE ${VTX_${kind}_PRECOMPILED} <catch2/catch_test_macros.hpp>
                            <catch2/matchers/catch_matchers_all.hpp>)
  target_link_libraries(test_support_${kind} PUBLIC Catch2::Catch2WithMain)

  foreach(layer IN LISTS VTX_${kind}_LAYERS ${kind}_FOLDERS)
    file(GLOB sources CONFIGURE_DEPENDS ${layer}/*.cpp)
    if(sources)
      add_executable(test_${layer} EXCLUDE_FROM_ALL ${sources})
      target_link_libraries(test_${layer} PRIVATE test_support_${kind})
      target_precompile_headers(test_${layer} REUSE_FROM test_support_${kind})
      add_dependencies(tests test_${layer})
      add_test(NAME ${layer} COMMAND test_${layer})
      set_tests_properties(${layer} PROPERTIES ENVIRONMENT "VTX_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache")
    endif()
  endforeach()
endforeach()
target_link_libraries(test_support_HOST PUBLIC vtx_host_compiled)
target_link_libraries(test_support_TORCH PUBLIC vtx_compiled)
target_compile_options(test_support_TORCH INTERFACE "SHELL:-include ${CMAKE_CURRENT_SOURCE_DIR}/support/torch_then_catch.hpp")

add_dependencies(tests vtx vtx-models benchmarks experiments)
file(GLOB scripts CONFIGURE_DEPENDS programs/*.sh)
if(NOT VTX_WITH_MPI)
  list(FILTER scripts EXCLUDE REGEX "/ranks[a-z_]*\\.sh$")
endif()
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  add_test(NAME programs_${name} COMMAND bash ${script} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  set_tests_properties(programs_${name} PROPERTIES ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE})
endforeach()

# The code for CUDA alone compiles against a toolkit's headers, even beside a LibTorch that is only for the CPU.
if(VTX_CUDA_INCLUDE_DIR AND NOT TORCH_CUDA_LIBRARIES)
  add_library(cuda_sources OBJECT EXCLUDE_FROM_ALL cuda_sources.cpp)
  target_compile_definitions(cuda_sources PRIVATE VTX_SEPARATE_COMPILATION VTX_WITH_CUDA=1
                             C10_CUDA_NO_CMAKE_CONFIGURE_FILE)
  if(EXISTS ${VTX_CUDA_INCLUDE_DIR}/nccl.h)
    target_compile_definitions(cuda_sources PRIVATE VTX_WITH_NCCL=1)
  endif()
  target_include_directories(cuda_sources SYSTEM PRIVATE ${VTX_CUDA_INCLUDE_DIR})
  target_link_libraries(cuda_sources PRIVATE vtx_torch)
  add_dependencies(tests cuda_sources)
endif()

# Only test_device uses a GPU; the others expect the CPU's bits.
get_directory_property(cpu_tests TESTS)
list(REMOVE_ITEM cpu_tests device)
set_property(TEST ${cpu_tests} APPEND PROPERTY ENVIRONMENT CUDA_VISIBLE_DEVICES=)

# Each wrong composition must give one error, with its own message.
function(vtx_expect_compile_error mistake message)
  add_library(mistake_${mistake} OBJECT EXCLUDE_FROM_ALL compile_errors/wrong_compositions.cpp)
  target_compile_definitions(mistake_${mistake} PRIVATE MISTAKE=${mistake})
  target_link_libraries(mistake_${mistake} PRIVATE test_support_TORCH)
  target_precompile_headers(mistake_${mistake} REUSE_FROM test_support_TORCH)
  set_target_properties(mistake_${mistake} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  add_test(NAME mistake_${mistake} COMMAND ${CMAKE_COMMAND} --build ${PROJECT_BINARY_DIR} --target mistake_${mistake})
  set_tests_properties(mistake_${mistake} PROPERTIES RESOURCE_LOCK build PASS_REGULAR_EXPRESSION "error: [^\n]*${message}"
                       FAIL_REGULAR_EXPRESSION "[0-9] errors generated")
endfunction()
vtx_expect_compile_error(SwappedTowers "DualEncoder takes a visual and a text tower first")
vtx_expect_compile_error(BareSimilarity "a retrieval recipe needs a loss")
vtx_expect_compile_error(BareSchedule "a captioning recipe needs a loss")
vtx_expect_compile_error(WrongTemporal "DualEncoder takes a temporal encoder second")

# The manual's examples compile, and its links lead somewhere.
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/docs/*.md)
add_custom_command(OUTPUT manual_examples.cpp DEPENDS manual/examples.py ${pages} VERBATIM
                   COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/manual/examples.py manual_examples.cpp ${pages})
add_library(manual_examples OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/manual_examples.cpp)
target_compile_options(manual_examples PRIVATE -Wno-shadow -Wno-unused)
target_link_libraries(manual_examples PRIVATE test_support_TORCH)
target_precompile_headers(manual_examples REUSE_FROM test_support_TORCH)
set_target_properties(manual_examples PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
add_dependencies(tests manual_examples)
add_test(NAME manual_links COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/manual/links.py)
