#include "harness/measure/token_times.hpp"

#include <numeric>

#include "harness/measure/reply_checks.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

Result decoding(std::int64_t steps) {
  return {.series = {.mode = Mode::kDecode, .prompt_tokens = 10, .new_tokens = steps}};
}

TEST(TokenTimes, PercentilesAreOverEveryStepOfEveryLaunch) {
  StepTimes steps{{0, std::vector<double>(100)}, {1, std::vector<double>(100)}};
  std::iota(steps[0].begin(), steps[0].end(), 1);
  std::iota(steps[1].begin(), steps[1].end(), 101);
  Result result = decoding(50);
  add_token_times(steps, 10, result);
  EXPECT_DOUBLE_EQ(result.metrics.get(kItlMedian).value_or(Estimate{}).value, 100.5);
  EXPECT_EQ(result.metrics.get(kItlTail).value_or(Estimate{}).value, 198);
  ASSERT_EQ(result.token_times.size(), 50);
  EXPECT_EQ(Json(result.token_times[1]), Json(TokenTime{11, 77, 152}));
}

TEST(TokenTimes, ALongGenerationIsFoldedIntoFewPoints) {
  for (const std::int64_t count : {256, 257, 1000, 100'001}) {
    Result result = decoding(count);
    add_token_times({{0, std::vector<double>(count, 2)}}, 10, result);
    EXPECT_LE(result.token_times.size(), kMostTokenTimes);
    EXPECT_GT(result.token_times.size(), kMostTokenTimes / 2);
    EXPECT_GE(result.token_times.back().position, 10 + (count * 99 / 100));
  }
}

TEST(TokenTimes, AWorkerMayGiveNoneButNotWrongOnes) {
  Result result = decoding(2);
  add_token_times({{0, {}}}, 10, result);
  EXPECT_EQ(result.metrics.get(kItlMedian), std::nullopt);
  const auto check = [&](std::vector<double> step_ms) {
    check_steps({.latency_ms = 4, .step_ms = std::move(step_ms)}, 2, result.series);
  };
  check({});
  check({2, 2, 1, 3});
  EXPECT_THROW(check({2, 2}), Error);
  EXPECT_THROW(check({2, 2, 2, 0}), Error);
  EXPECT_THROW(check({2, 2, 2, 3}), Error);
}

}  // namespace
}  // namespace torchgauge
