name: vtx-peers
channels: [conda-forge]
dependencies:
  - python=3.12
  - pytorch=*=cpu_mkl*
  - transformers
  - pillow
  - openjdk
  - pip
  - pip: [openvino, nncf, faiss-cpu, decord, pycocoevalcap, sacrebleu]
