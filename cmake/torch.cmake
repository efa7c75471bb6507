# The target `torch`. For a LibTorch with CUDA, its own package demands nvcc and a whole toolkit. vtx has no kernels
# of its own and calls CUDA only through LibTorch, so it links that one's libraries directly. See docs/gpu.md.

# The suffix leads from pip's torch.utils.cmake_prefix_path to its libraries.
find_library(VTX_TORCH_CPU_LIBRARY torch_cpu HINTS ${Torch_DIR}/../../../lib PATH_SUFFIXES ../../lib
             DOC "LibTorch; set CMAKE_PREFIX_PATH to find it")
get_filename_component(TORCH_INSTALL_PREFIX ${VTX_TORCH_CPU_LIBRARY}/../.. ABSOLUTE)
set(torch_libraries ${TORCH_INSTALL_PREFIX}/lib)
if(NOT EXISTS ${torch_libraries}/libtorch_cuda.so)
  block(SCOPE_FOR VARIABLES)
    set(CMAKE_MESSAGE_LOG_LEVEL ERROR)  # it warns of a missing profiler library, which vtx does not use
    find_package(Torch REQUIRED)
  endblock()
  return()
endif()

set(TORCH_CUDA_LIBRARIES ${torch_libraries}/libtorch_cuda.so ${torch_libraries}/libc10_cuda.so)
if(NOT TARGET torch)
  add_library(torch INTERFACE IMPORTED GLOBAL)
  target_include_directories(torch INTERFACE ${TORCH_INSTALL_PREFIX}/include
                             ${TORCH_INSTALL_PREFIX}/include/torch/csrc/api/include)
  # libtorch_cuda registers its operators as it is loaded, so it must stay even if no symbol of it is used.
  target_link_libraries(torch INTERFACE -Wl,--push-state,--no-as-needed,${torch_libraries}/libtorch_cuda.so,--pop-state
                        ${torch_libraries}/libc10_cuda.so ${torch_libraries}/libtorch_cpu.so
                        ${torch_libraries}/libc10.so)
endif()
