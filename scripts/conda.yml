# What scripts/setup would install as root, for a user who is not.
name: torchgauge
channels: [conda-forge, nodefaults]
dependencies:
  - benchmark
  - ccache
  - cli11
  - cmake
  - cpp-httplib
  - cxx-compiler
  - fmt
  - gmock
  - gtest
  - libboost-devel
  - libsqlite
  - ninja
  - nlohmann_json
  - nodejs
  - python=3.12
  - re2
  - xxhash
  - yaml-cpp
