#include "harness/suite/ranges.hpp"

#include <fmt/ranges.h>

#include <random>

#include "tests/unit/suite_fixture.hpp"

namespace torchgauge {
namespace {

std::string spelt_out(const std::string& list) {
  std::vector<std::string> texts;
  for (const Value& value : read_flag(key_named("prompt_tokens"), list))
    texts.push_back(value.text);
  return fmt::format("{}", fmt::join(texts, ","));
}

TEST(Ranges, AddOrMultiplyUpToTheirEnd) {
  EXPECT_EQ(spelt_out("128-8192*2"), "128,256,512,1024,2048,4096,8192");
  EXPECT_EQ(spelt_out("7, 1-3,64-200+64,5 - 50 * 3,9-9"), "7,1,2,3,64,128,192,5,15,45,9");
  EXPECT_EQ(read_flag(key_named("model"), "1-3").front().text, "1-3");
}

TEST(Ranges, ABadOneIsRefusedWithItsPlaceAndCause) {
  for (const auto& [list, cause] : std::map<std::string, std::string>{
           {"8-1*2", "runs backwards; write 1-8*2"},
           {"1-8*1", "a factor of 1"},
           {"1-8*0", "a factor of 0"},
           {"1-8+0", "a step of 0"},
           {"0-8*2", "starts at 0"},
           {"1-10001", "\"1-10001\" has 10001 values, past the limit of 10000"},
           {"1-9223372036854775807", "past the limit"},
           {"1-6000,6001-12000", "the list has 12000 values"},
           {"1-9223372036854775807*2", "is not a whole number from 1 to 16777216"},
           {"1-99999999999999999999", "too large"},
           {"1,024-2048", "without separators"},
           {"1-8*1.5", "is not a range of whole numbers"},
           {"1-", "is not a range"},
           {"1-8x2", "is not a range"},
           {"-8", "is not a whole number"}}) {
    EXPECT_THAT(refusal([&text = list] { spelt_out(text); }),
                AllOf(testing::StartsWith("--prompt-tokens: prompt_tokens: "), HasSubstr(cause)))
        << list;
  }
}

TEST(Ranges, HoldEveryValueOfTheirProgressionAndNoOther) {
  std::mt19937 random(15);
  const auto up_to = [&](std::int64_t most) {
    return std::uniform_int_distribution<std::int64_t>(1, most)(random);
  };
  for (int i = 0; i < 500; ++i) {
    const bool multiplies = i % 2 == 0;
    const std::int64_t first = up_to(20);
    const std::int64_t last = first + up_to(200) - 1;
    const std::int64_t step = up_to(9) + (multiplies ? 1 : 0);
    std::vector<std::int64_t> expected;
    for (std::int64_t number = first; number <= last; ++number) {
      std::int64_t rest = number;
      while (multiplies && rest > first && rest % step == 0) rest /= step;
      if (multiplies ? rest == first : (number - first) % step == 0) expected.push_back(number);
    }
    const std::string range = fmt::format("{}-{}{}{}", first, last, multiplies ? '*' : '+', step);
    EXPECT_EQ(numbers_in_range(range), expected) << range;
  }
}

TEST(Ranges, AreNoValueForOneSideOfAb) {
  for (const char* assignment : {"batch_size=1-8", "batch_size=4-7*2"})
    EXPECT_THAT(refusal([&] { read_side("--b-set", {assignment}); }), HasSubstr("not a range"));
}

TEST_F(SuiteTest, RangesMakeTheCasesOfTheirLists) {
  constexpr std::string_view kRanges = R"(defaults:
  batch_size: 1-2
  prompt_tokens: [3, 8-32*2, 16]
  new_tokens: 4-12+4
models: [m])";
  EXPECT_EQ(labels(kRanges), labels("models: [{model: m, batch_size: [1, 2], prompt_tokens: [3, 8, "
                                    "16, 32], new_tokens: [4, 8, 12]}]"));
  EXPECT_THAT(refusal([&] { cases("models:\n- model: m\n  new_tokens:\n  - 1\n  - 9-2"); }),
              HasSubstr("suite.yaml:5: new_tokens: \"9-2\" runs backwards"));
  EXPECT_THAT(refusal([&] { cases("models: [{model: m, batch_size: 1-100, new_tokens: 1-101}]"); }),
              HasSubstr("past the limit of 10000"));
}

TEST_F(SuiteTest, RangesCannotMakeASmallSuiteHuge) {
  std::string yaml = "models:\n";
  for (int i = 0; i < 11; ++i) yaml += "- {model: m, batch_size: 1-10000}\n";
  EXPECT_THAT(refusal([&] { cases(yaml); }), HasSubstr("suite.yaml:12: the suite's ranges have"));
}

}  // namespace
}  // namespace torchgauge
