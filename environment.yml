name: vtx
channels: [conda-forge]
dependencies:
  # Required
  - libtorch=2.14.*=cpu_mkl*
  - libboost-devel>=1.91
  - range-v3
  - xtensor>=0.27
  - catch2=3
  # Optional components (cmake/components.cmake)
  - ffmpeg>=9
  - libcurl
  - libutf8proc
  - onednn=3.*=omp*
  - libhwy>=1.3
  - hdf5
  - libzip
  - zlib
  - libsqlite
  - cpp-httplib
  - openmpi
  # Toolchain: clang-tidy must have the compiler's major version
  - clangxx=22
  - clang-tools=22
  - lld=22
  - libstdcxx>=16
  - llvm-openmp
  - cmake>=4.4
  - ninja
  - pkg-config
  - ruff
  - mypy
