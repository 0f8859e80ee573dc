# conda env create -f environment.yml && conda activate factorscope
name: factorscope
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - --editable .
