#include <gtest/gtest.h>

#include <fstream>

#include "harness/base/files.hpp"
#include "tests/fuzz/mutate.hpp"
#include "tests/fuzz/parsers.hpp"

namespace torchgauge::fuzz {
namespace {

using EachParser = testing::TestWithParam<Parser>;

/// A seed whose name starts with "refused" is kept for a fault that it once showed.
TEST_P(EachParser, ReadsItsSeedsAndReadsOrRefusesTheirMutations) {
  for (const fs::path& path : fs::directory_iterator(fs::path(SEEDS) / GetParam().name)) {
    std::ifstream file(path, std::ios::binary);
    const std::string seed(std::istreambuf_iterator<char>(file), {});
    EXPECT_EQ(GetParam().read(seed), !path.filename().string().starts_with("refused")) << path;
    std::mt19937 random(1);
    for (int trial = 0; trial < 600; ++trial) {
      const std::string input = trial % 2 == 0 ? mutate(seed, random) : mutate_value(seed, random);
      try {
        GetParam().read(input);
      } catch (const std::exception& error) {
        ADD_FAILURE() << error.what() << "\n" << input;
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Fuzz, EachParser, testing::ValuesIn(kParsers),
                         [](const auto& test) { return std::string(test.param.name); });

}  // namespace
}  // namespace torchgauge::fuzz
