name: vtx-browser
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip
  - pip: [playwright]
