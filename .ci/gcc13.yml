name: vtx-gcc13
channels: [conda-forge, nodefaults]
dependencies:
  - gxx=13
