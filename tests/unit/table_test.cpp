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

}  // namespace
}  // namespace torchgauge
