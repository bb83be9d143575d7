// tools/fuzz builds and runs this. An input's first byte picks the parser.
#include "fuzz/parsers.hpp"

// NOLINTBEGIN(readability-identifier-naming): libFuzzer's names

// Seeds the corpus, which is the last argument.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  const std::filesystem::path corpus = (*arguments)[*count - 1];
  for (char number = 0; const sim::test::Parser& parser : sim::test::parsers()) {
    if (std::filesystem::is_directory(corpus)) sim::replace_file(corpus / parser.name, number++ + parser.sample);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  static const std::vector<sim::test::Parser> parsers = sim::test::parsers();
  if (size == 0) return -1;
  std::ignore = parsers[static_cast<unsigned char>(bytes[0]) % parsers.size()].accepts({bytes + 1, size - 1});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
