# One Catch2 program for each folder here, named test_<folder>.

find_package(Catch2 3 REQUIRED)
add_custom_target(tests)
add_compile_options(-O0)  # the library is compiled already; the tests' own code only has to build fast
add_compile_definitions(VTX_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
include_directories(${CMAKE_CURRENT_SOURCE_DIR})

file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foreach(kind HOST TORCH)
  add_library(test_support_${kind} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
  target_precompile_headers(test_support_${kind} PRIVATE ${VTX_${kind}_PRECOMPILED} <catch2/catch_test_macros.hpp>
                            <catch2/matchers/catch_matchers_all.hpp>)
  target_link_libraries(test_support_${kind} PUBLIC Catch2::Catch2WithMain)

  foreach(layer IN LISTS VTX_${kind}_LAYERS)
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
