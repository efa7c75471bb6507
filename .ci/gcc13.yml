name: vtx-gcc13
channels: [conda-forge]
dependencies:
  - gxx=13
