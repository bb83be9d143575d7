# For machines where you are not root. docs/install.md has the commands.
name: sim
channels: [conda-forge, nodefaults]
dependencies:
  - cli11
  - cmake >=4.4
  - fmt
  - gcc
  - gxx >=16
  - hdf5 =*=nompi*
  - libpng
  - ninja
  - nlohmann_json
  - openmpi
  - openssl
  - pugixml
  - xxhash
  - yaml-cpp
  - zlib
