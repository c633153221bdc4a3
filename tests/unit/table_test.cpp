#include "harness/report/terminal.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

TEST(Table, ShowsAColumnOnlyWhenItVariesAndADashForWhatWasNotMeasured) {
  Result measured{.series = some_series("m\033[2J"), .compile_cache = CompileCache::kHit};
  measured.series.mode = Mode::kForward;
  measured.series.new_tokens = 0;
  Result skipped{.series = measured.series, .status = Status::kSkipped, .message = "too big"};
  skipped.series.batch_size = 16;
  measured.metrics.set(kSpeedup,
                       Estimate{.value = 1.234, .interval = Interval{.low = 1.2, .high = 1.27}});
  measured.metrics.set(kLatency, 0.04567);
  measured.metrics.set(kPromptRate, 175170.4);
  measured.metrics.set(kMatrixShare, 41.27);
  measured.metrics.set(kPeakReserved, 1.0);
  measured.metrics.set(kPeakHost, 3.0 * (1 << 29));

  const torchgauge::Run run{
      .info = {.id = "r", .started_at = "then", .machine = {.name = "box", .cpu = "chip"}},
      .results = {measured, skipped}};
  EXPECT_EQ(format_terminal(run), R"(run r, started then, torch unknown, on box (chip)
model m [2J, device cpu, dtype float32, prompt 8, weights pretrained, threads 2, baseline eager

backend       mode     batch       Speedup [95%]  Latency ms  Prompt tok/s  Matrix %  Compile s  Host peak  status
aot_inductor  forward  1      1.23x [1.20, 1.27]      0.0457        175170      41.3     cached   1.50 GiB  pass
aot_inductor  forward  16                      -           -             -         -          -          -  pass_due_to_skip

m [2J aot_inductor forward cpu float32 16x8: pass_due_to_skip: too big

1 passed, 0 known failing, 0 newly failing, 1 skipped, 0 missing
)");
}

torchgauge::Run generated(Interval speedup, Interval latency) {
  Result result{.series = some_series(), .compile_cache = CompileCache::kHit};
  result.metrics.set(kSpeedup, Estimate{.value = 1.5, .interval = speedup});
  result.metrics.set(kLatency, Estimate{.value = 300, .interval = latency});
  result.metrics.set(kTtft, Estimate{.value = 100, .interval = Interval{99.5, 100.5}});
  result.metrics.set(kTpot, Estimate{.value = 50, .interval = Interval{40, 62.5}});
  result.metrics.set(kTokenRate, 16.7);
  result.metrics.set(kLoadTime, 2.0);
  return {.results = {result}};
}

TEST(Table, FitsItsWidthAndKeepsWhatMattersMost) {
  const torchgauge::Run run = generated({1.4, 1.6}, {294, 306});
  EXPECT_THAT(format_terminal(run, 90), HasSubstr(R"(
backend       mode           Speedup [95%]  Latency ms    TTFT ms    TPOT ms  status
aot_inductor  generate  1.50x [1.40, 1.60]     300 ±2%  100 ±0.5%  50.0 ±25%  pass

--format wide shows 3 more columns
)"));
  EXPECT_THAT(format_terminal(run, 80), HasSubstr("Latency ms    TPOT ms  status"));
  EXPECT_THAT(format_terminal(run, 1), HasSubstr("Speedup [95%]  Latency ms  status"));
  EXPECT_THAT(format_terminal(run), HasSubstr("TPOT ms  Rate tok/s  Load s  Compile s  status"));
  EXPECT_THAT(format_terminal(run), testing::Not(HasSubstr("--format wide")));
}

TEST(Table, GivesNoFigureWhoseIntervalSaysNothing) {
  EXPECT_THAT(format_terminal(generated({0.002, 1351}, {100, 900})),
              HasSubstr("generate  too noisy to tell  too noisy to tell  100 ±0.5%"));
}

}  // namespace
}  // namespace torchgauge
