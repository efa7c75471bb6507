name: vtx-gcc16
channels: [conda-forge]
dependencies:
  - gxx=16
