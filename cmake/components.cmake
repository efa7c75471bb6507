# Optional components. Each defines VTX_WITH_<NAME> as 1; without it the headers still compile, and
# the feature either takes the plain LibTorch path or throws an error that names the component.

option(VTX_WITH_ALL "The default of every VTX_WITH_* option" ON)

# vtx_component(NAME TARGET DESCRIPTION [PKG_CONFIG_MODULE...])
function(vtx_component name target description)
  option(VTX_WITH_${name} "${description}" ${VTX_WITH_ALL})
  if(NOT VTX_WITH_${name})
    return()
  endif()
  target_compile_definitions(${target} INTERFACE VTX_WITH_${name}=1)
  if(NOT ARGN)
    return()
  endif()
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(vtx_${name} QUIET IMPORTED_TARGET GLOBAL ${ARGN})
  if(NOT vtx_${name}_FOUND)
    list(JOIN ARGN ", " modules)
    message(FATAL_ERROR "${description} needs ${modules}. Install that, or pass -DVTX_WITH_${name}=OFF.")
  endif()
  target_link_libraries(${target} INTERFACE PkgConfig::vtx_${name})
endfunction()

vtx_component(FFMPEG vtx_host "Reading and writing video" libavformat libavcodec libavutil libswscale libswresample)
vtx_component(CURL vtx_host "Downloading" libcurl)
vtx_component(UNICODE vtx_host "Unicode normalisation and character classes" libutf8proc)
vtx_component(ZIP vtx_host "Reading compressed data" libzip zlib)
vtx_component(SQLITE vtx_torch "The search index" sqlite3>=3.37)
vtx_component(HDF5 vtx_torch "Reading features from HDF5" hdf5>=1.12)
vtx_component(KERNELS vtx_torch "The tuned CPU path" libhwy)
if(VTX_WITH_KERNELS)
  find_package(dnnl REQUIRED CONFIG)
  find_package(OpenMP REQUIRED)
  target_link_libraries(vtx_torch INTERFACE DNNL::dnnl OpenMP::OpenMP_CXX)
endif()

# Capturing CUDA graphs is all that needs CUDA's own headers. They should be of LibTorch's major version.
find_path(VTX_CUDA_INCLUDE_DIR cuda_runtime_api.h DOC "The CUDA toolkit's headers"
          HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
          PATH_SUFFIXES include targets/x86_64-linux/include targets/sbsa-linux/include)
if(TORCH_CUDA_LIBRARIES AND VTX_CUDA_INCLUDE_DIR)
  target_compile_definitions(vtx_torch INTERFACE VTX_WITH_CUDA=1)
  target_include_directories(vtx_torch SYSTEM INTERFACE ${VTX_CUDA_INCLUDE_DIR})
elseif(TORCH_CUDA_LIBRARIES)
  message(WARNING "CUDA's headers were not found, so captioners train on a GPU without graphs, several times slower. "
                  "Set CUDA_HOME.")
endif()

# For several ranks. Each is on if it is found, and only cluster/impl/<name>.ipp sees it. In this repository's own
# build no other unit gets its flags, so switching it recompiles nothing else.
function(vtx_cluster_component name found description library include_dirs)  # further arguments are definitions
  if(NOT found)
    set(VTX_WITH_ALL OFF)
  endif()
  option(VTX_WITH_${name} "${description}" ${VTX_WITH_ALL})
  if(NOT VTX_WITH_${name})
    return()
  elseif(NOT found)
    message(FATAL_ERROR "${description} needs ${name}. Install that, or pass -DVTX_WITH_${name}=OFF.")
  endif()
  if(VTX_BUILD_PROGRAMS)
    string(TOLOWER ${name} file)
    list(TRANSFORM include_dirs PREPEND -isystem)
    set_source_files_properties(include/vtx/cluster/impl/${file}.ipp PROPERTIES
      COMPILE_DEFINITIONS "VTX_WITH_${name}=1;${ARGN}" COMPILE_OPTIONS "${include_dirs}")
  else()
    target_compile_definitions(vtx_torch INTERFACE VTX_WITH_${name}=1 ${ARGN})
    target_include_directories(vtx_torch SYSTEM INTERFACE ${include_dirs})
  endif()
  target_link_libraries(vtx_torch INTERFACE ${library})
endfunction()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
vtx_cluster_component(MPI "${MPI_CXX_FOUND}" "Running as several ranks" "${CMAKE_DL_LIBS}" "${MPI_CXX_INCLUDE_DIRS}"
                      VTX_MPI_LIBRARY="${MPI_mpi_LIBRARY}" OMPI_SKIP_MPICXX)
if(VTX_WITH_MPI AND TORCH_CUDA_LIBRARIES AND VTX_CUDA_INCLUDE_DIR)
  set(nccl_of_pip ${TORCH_INSTALL_PREFIX}/../nvidia/nccl)
  find_path(VTX_NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_of_pip}/include)
  find_library(VTX_NCCL_LIBRARY NAMES libnccl.so.2 nccl HINTS ${nccl_of_pip}/lib)
  set(nccl_found OFF)
  if(VTX_NCCL_INCLUDE_DIR AND VTX_NCCL_LIBRARY)
    set(nccl_found ON)
  endif()
  vtx_cluster_component(NCCL ${nccl_found} "Passing tensors between GPUs" ${VTX_NCCL_LIBRARY} ${VTX_NCCL_INCLUDE_DIR})
endif()

vtx_component(HTTPLIB vtx_serve "The search page's server")
if(VTX_WITH_HTTPLIB)
  # The header alone: its CMake package would bring TLS and compression libraries, which vtx does not use.
  find_path(VTX_HTTPLIB_INCLUDE_DIR httplib.h REQUIRED DOC "cpp-httplib; or pass -DVTX_WITH_HTTPLIB=OFF")
  target_include_directories(vtx_serve SYSTEM INTERFACE ${VTX_HTTPLIB_INCLUDE_DIR})
endif()
