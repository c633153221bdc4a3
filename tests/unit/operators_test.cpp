#include <gmock/gmock.h>

#include <random>

#include "harness/base/json.hpp"
#include "harness/operators/attention.hpp"
#include "harness/operators/ranking.hpp"
#include "harness/operators/tables.hpp"
#include "harness/operators/trace.hpp"

namespace torchgauge {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

/// Its times are in milliseconds.
struct MadeTrace {
  Json events = Json::array();

  MadeTrace& add(const std::string& name, double start, double length, const Json& details = {},
                 const char* category = "cpu_op", int thread = 1) {
    events.push_back({{"ph", "X"},
                      {"cat", category},
                      {"name", name},
                      {"tid", thread},
                      {"ts", 1000 * start},
                      {"dur", 1000 * length},
                      {"args", details.is_null() ? Json::object() : details}});
    return *this;
  }
  MadeTrace& mark(const std::string& name, double at) {
    return add("torchgauge|mark|" + name, at, 0);
  }
  [[nodiscard]] std::vector<std::string> rows(const TraceKind& kind = {}) const {
    std::vector<std::string> lines;
    for (const OperatorTime& row :
         read_trace(dump_json({{"traceEvents", events}}), kind).operators) {
      if (row.ms != 0)
        lines.push_back(
            fmt::format("{} in {}: {:g} x, {:g}", row.name, row.module, row.calls, row.ms));
    }
    return lines;
  }
};

TEST(OperatorsInATrace, AreTheOutermostOnesFoldedOverLayersWithTheHostsTimeAround) {
  MadeTrace trace;
  trace.add("aten::zero_", 0, 5).mark("start", 10).mark("end", 40).add("aten::argmax", 41, 5);
  for (const int layer : {0, 1}) {
    trace.add(fmt::format("torchgauge|module|layers.{}.mlp.", layer), 11 + (10 * layer), 9)
        .add("aten::linear", 12 + (10 * layer), 6)
        .add("aten::mm", 12 + (10 * layer), 5);
  }
  EXPECT_THAT(trace.rows(), UnorderedElementsAre("linear in layers.*.mlp: 2 x, 12",
                                                 "(outside kernels) in layers.*.mlp: 0 x, 6",
                                                 "(outside kernels) in : 0 x, 12"));
}

TEST(OperatorsInATrace, ProfiledStepsStandForAllOfARun) {
  MadeTrace trace;
  for (const int run : {0, 100})
    trace.mark("start", run)
        .add("aten::mm", run, 8)
        .mark("ttft", run + 8)
        .add("aten::mm", run + 8, 1)
        .mark("end", run + 9);
  EXPECT_THAT(trace.rows({.step_weight = 10}), ElementsAre("mm in : 11 x, 18"));
}

TEST(OperatorsInATrace, ABackwardOperatorHasItsForwardsModule) {
  MadeTrace trace;
  trace.mark("start", 0)
      .add("torchgauge|module|head", 0, 2)
      .add("aten::linear", 0, 2)
      .add("aten::mm", 1, 1, {{"Sequence number", 7}, {"Fwd thread id", 0}})
      .add("autograd::engine::evaluate_function: MmBackward0", 2, 4,
           {{"Sequence number", 7}, {"Fwd thread id", 1}})
      .add("aten::mm", 2, 4)
      .mark("end", 6);
  EXPECT_THAT(trace.rows(), UnorderedElementsAre("linear in head: 1 x, 2", "mm in head: 1 x, 4"));
}

TEST(OperatorsInATrace, AGpusKernelsCountForWhatLaunchedThem) {
  MadeTrace trace;
  trace.mark("start", 0)
      .add("torchgauge|module|layers.3", 0, 2)
      .add("torchgauge|kernel|mul+silu|mlp|mlp.act|k-1", 0, 2)
      .add("cuLaunchKernel", 1, 1, {{"correlation", 1}}, "cuda_driver")
      .add("aten::mm", 2, 1, {}, "cpu_op", 2)
      .add("hipLaunchKernel", 2, 1, {{"correlation", 2}}, "cuda_runtime", 2)
      .add("cudaGraphLaunch", 3, 1, {{"correlation", 3}}, "cuda_runtime")
      .mark("end", 4);
  EXPECT_THROW(std::ignore = trace.rows({.on_gpu = true}), Error);
  trace.add("triton_poi_fused_mul_silu_7", 2, 20, {{"correlation", 1}}, "kernel", 9)
      .add("gemm", 22, 30, {{"correlation", 2}}, "kernel", 9)
      .add("triton_red_fused_mean_12", 52, 5, {{"correlation", 3}}, "kernel", 9)
      .add("triton_red_fused_mean_3", 57, 5, {{"correlation", 3}}, "kernel", 9);
  EXPECT_THAT(trace.rows({.on_gpu = true}),
              UnorderedElementsAre("mul+silu in layers.*.mlp: 1 x, 20", "mm in : 1 x, 30",
                                   "triton_red_fused_mean in : 2 x, 10"));
}

TEST(OperatorsInATrace, ThatIsDamagedOrHasNoRunAreRefused) {
  EXPECT_THROW(read_trace(R"({"traceEvents": [{"ph": "X", "cat": "cpu_op"}]})", {}), InputError);
  EXPECT_THROW(read_trace(R"({"traceEvents": [)", {}), InputError);
  EXPECT_THROW(std::ignore = MadeTrace().add("aten::mm", 0, 1).rows(), Error);
}

TEST(StoredOperators, StayUnder20KbAndKeepTheTotal) {
  OperatorTable table;
  for (int i = 1; i <= 2000; ++i)
    table.push_back({.name = fmt::format("operator_{}", i), .calls = 1, .ms = i / 7.0});
  const OperatorTable kept = for_storing(table);
  EXPECT_LT(dump_json(kept).size(), 20'000);
  EXPECT_EQ(kept.front().name, "operator_2000");
  EXPECT_NEAR(total_ms(kept), total_ms(table), 0.1);
}

TEST(ProfilerCost, IsTakenFromTheRowsThatHadTheEvents) {
  const OperatorTable table{{.name = "mm", .ms = 9, .events = 0}, {.ms = 2, .events = 999}};
  const OperatorTable corrected = without_profiler_cost(table, cost_per_event_ms(table, 10));
  EXPECT_DOUBLE_EQ(corrected[0].ms, 9);
  EXPECT_NEAR(corrected[1].ms, 1, 0.01);
  EXPECT_DOUBLE_EQ(without_profiler_cost(table, 1)[1].ms, 0.2);
}

/// Each launch has its own luck for each row, and each round its own noise.
std::vector<LaunchTables> noisy_launches(const OperatorTable& truth, std::mt19937& engine) {
  std::normal_distribution<double> noise(1, 0.02);
  std::vector<LaunchTables> launches(6);
  for (LaunchTables& rounds : launches) {
    OperatorTable lucky = truth;
    for (OperatorTime& row : lucky) row.ms *= noise(engine);
    rounds.assign(4, lucky);
    for (OperatorTable& table : rounds) {
      for (OperatorTime& row : table) row.ms *= noise(engine);
    }
  }
  return launches;
}

OperatorTable usual_operators() {
  OperatorTable table{{.name = "mul+silu",
                       .module = "mlp",
                       .kind = OperatorKind::kKernel,
                       .fused = {"mlp.act"},
                       .calls = 4,
                       .ms = 20}};
  for (int i = 1; i <= 20; ++i)
    table.push_back({.name = "mm", .module = fmt::format("m{}", i), .calls = 4, .ms = 0.5 * i});
  return table;
}

TEST(PairedOperators, OfEqualSidesSeldomHaveACause) {
  std::mt19937 engine(1);
  int with_a_cause = 0;
  for (int trial = 0; trial < 100; ++trial) {
    const Explanation found =
        explain_paired(noisy_launches(usual_operators(), engine),
                       noisy_launches(usual_operators(), engine), {.base_ms = 1, .head_ms = 2});
    with_a_cause += std::ranges::any_of(found.operators, &ExplainedOperator::is_cause) ? 1 : 0;
  }
  EXPECT_LE(with_a_cause, 9);
}

TEST(PairedOperators, OfALostFusionAreOneRow) {
  std::mt19937 engine(2);
  OperatorTable split = usual_operators();
  split[0] = {
      .name = "silu", .module = "mlp.act", .kind = OperatorKind::kFallback, .calls = 4, .ms = 17};
  split.push_back(
      {.name = "mul", .module = "mlp", .kind = OperatorKind::kKernel, .calls = 4, .ms = 13});
  const Explanation found =
      explain_paired(noisy_launches(usual_operators(), engine), noisy_launches(split, engine),
                     {.base_ms = 125, .head_ms = 135});
  const ExplainedOperator& top = found.operators.front();
  EXPECT_TRUE(top.is_cause && top.low_ms < 10 && top.high_ms > 10);
  EXPECT_THAT(top.appeared, ElementsAre("silu in mlp.act", "mul in mlp"));
  EXPECT_THAT(top.went, ElementsAre("mul+silu in mlp"));
  EXPECT_NEAR(found.explained_percent.value_or(0), 100, 10);
}

TEST(StoredOperators, HaveACauseOnlyWhereTheirNoiseIsKnown) {
  std::mt19937 engine(3);
  std::vector<OperatorTable> earlier;
  for (const LaunchTables& rounds : noisy_launches(usual_operators(), engine))
    earlier.push_back(rounds.front());
  std::vector<OperatorTable> head(1, usual_operators());
  head[0][3].ms += 9;
  const auto base = std::span(earlier).first(1);
  const ExplainedOperator alone = explain_runs(base, head, {}).operators.front();
  EXPECT_TRUE(alone.module == "m3" && !alone.is_cause && !alone.low_ms);
  EXPECT_TRUE(explain_runs(base, head, earlier).operators.front().is_cause);
}

TEST(ShellWords, AreThoseThatWereQuoted) {
  const std::vector<std::string> words{"--config", R"({"a": "it's $HOME \n"})", "", "*"};
  std::string line;
  for (const std::string& word : words) line += (line.empty() ? "" : " ") + shell_quote(word);
  EXPECT_EQ(shell_words(line), words);
}

TEST(AttentionKernels, AreToldApartByTheNamesInAProfile) {
  using Names = std::set<std::string>;
  const Names flash = attention_kernels_in({"aten::scaled_dot_product_attention",
                                            "aten::_scaled_dot_product_flash_attention_for_cpu",
                                            "aten::softmax"});  // A router's.
  EXPECT_EQ(flash, Names{"sdpa (flash)"});
  EXPECT_EQ(attention_kernels_in({"triton_tem_fused_flex_attention_3"}), Names{"flex"});
  EXPECT_EQ(attention_kernels_in({"aten::bmm", "aten::_softmax"}), Names{"eager"});
  EXPECT_EQ(attention_kernels_in({"aten::_log_softmax"}), Names{});
  EXPECT_EQ(bear_out(flash, "sdpa"), true);
  EXPECT_EQ(bear_out(flash, "flash_attention_2"), false);
  EXPECT_EQ(bear_out({"flex", "sdpa (math)"}, "flex"), false);
  EXPECT_EQ(bear_out({}, "eager"), false);
  EXPECT_EQ(bear_out(flash, "registered_by_a_plugin"), std::nullopt);
}

}  // namespace
}  // namespace torchgauge
