// The parser to fuzz is named by the environment variable PARSER.

#include <algorithm>

#include "harness/base/system.hpp"
#include "tests/fuzz/mutate.hpp"
#include "tests/fuzz/parsers.hpp"

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t max_size);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t max_size,
                                               unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 2 == 0) return LLVMFuzzerMutate(data, size, max_size);
  return torchgauge::mutate_value({data, size}, random).copy(data, max_size);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  namespace fuzz = torchgauge::fuzz;
  static const auto* parser = std::ranges::find(
      fuzz::kParsers, torchgauge::environment_variable("PARSER").value_or(""), &fuzz::Parser::name);
  fuzz::require(parser != fuzz::kParsers.end(), "PARSER names none of the parsers");
  parser->read({data, size});
  return 0;
}
