# conda env create -f environment.yml && conda activate amcdef && pip install .
name: amcdef
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - gnuradio=3.10
  - qwt=6.3.0=*_0  # later builds are for Qt 6, which aborts every Qt sink of GNU Radio 3.10
  - h5py>=3.7
  - matplotlib-base>=3.7
  - numpy>=2
  - onnx>=1.16
  - onnxruntime>=1.18
  - pysoundfile>=0.12
  - pytorch-cpu>=2.5
  - pyzmq>=24
  - rich>=13
  - safetensors>=0.4
  - scikit-learn>=1.2
  - scipy>=1.8
  - pip
  - pip: [sigmf>=1.2]
