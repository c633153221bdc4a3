#include "harness/suite/suite.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "tests/unit/suite_fixture.hpp"

namespace torchgauge {
namespace {

constexpr std::string_view kSuite = R"(defaults:
  backend: eager
  mode: generate
  device: cpu
  prompt_tokens: [8, 16]
models:
  - a/one
  - model: a/two
    prompt_tokens: 4
    dtype: bfloat16
)";

TEST_F(SuiteTest, ListsMultiplyAndModelsOverrideDefaults) {
  EXPECT_THAT(labels(kSuite), ElementsAre("a/one eager generate cpu float32 1x8+64",
                                          "a/one eager generate cpu float32 1x16+64",
                                          "a/two eager generate cpu bfloat16 1x4+64"));
}

TEST_F(SuiteTest, FlagsOverrideModelsAndAChosenModelKeepsItsOwnKeys) {
  EXPECT_THAT(
      labels(kSuite, {{"model", "a/two,a/new"}, {"prompt_tokens", "2"}, {"device", "auto"}}),
      ElementsAre("a/two eager generate cuda bfloat16 1x2+64",
                  "a/new eager generate cuda float32 1x2+64"));
}

TEST_F(SuiteTest, AKeyThatDoesNotApplyMakesNoRepeats) {
  EXPECT_EQ(cases("models: [{model: m, mode: forward, new_tokens: [1, 2], backend: eager, shapes: "
                  "[static, dynamic]}]")
                .size(),
            1);
}

TEST_F(SuiteTest, TheShapesOfACompiledBaselineArePartOfTheSeries) {
  EXPECT_THAT(labels("models: [{model: m, mode: forward, backend: eager, baseline: aot_inductor, "
                     "shapes: [static, dynamic]}]"),
              ElementsAre("m eager forward cuda float32 1x128 static",
                          "m eager forward cuda float32 1x128"));
}

TEST_F(SuiteTest, TheBackendsOfAWorkloadAreNeighbours) {
  const std::vector<Case> all = cases("models: [m]");
  ASSERT_EQ(all.size(), 4);
  EXPECT_TRUE(same_workload(all[0], all[1]));
  EXPECT_FALSE(same_workload(all[1], all[2]));
}

TEST_F(SuiteTest, ASkipNeedsAllItsConditions) {
  EXPECT_THAT(
      labels(
          R"(defaults: {mode: forward, device: [cpu, rocm], skip: {device: rocm, backend: aot_inductor, reason: bug}}
models: [{model: m, skip: [{device: [CPU, cuda], reason: too big}]}])"),
      ElementsAre("m eager forward cpu float32 1x128 # too big",
                  "m aot_inductor forward cpu float32 1x128 # too big",
                  "m eager forward rocm float32 1x128",
                  "m aot_inductor forward rocm float32 1x128 # bug"));
}

TEST_F(SuiteTest, AConfigKeepsItsTypes) {
  EXPECT_EQ(cases("models: [{name: n, weights: random, config: {a: 1, b: 1e-5, c: True, d: null, "
                  "e: '7', f: [x]}}]")[0]
                .series.config,
            R"({"a":1,"b":1e-05,"c":true,"d":null,"e":"7","f":["x"]})");
}

TEST_F(SuiteTest, AFolderIsFoundBesideTheSuite) {
  write("tiny/config.json", "{}");
  const Case spec = cases("models: [tiny/]")[0];
  EXPECT_EQ(spec.series.model, "tiny");
  EXPECT_EQ(spec.source.location, path("tiny"));
}

TEST_F(SuiteTest, ReadsFilesAsPeopleSaveThem) {
  const std::vector<Case> clean =
      cases("defaults:\n  new_tokens: 4\n  dtype: float16\nmodels:\n  - m\n");
  EXPECT_EQ(cases("\xEF\xBB\xBF# mine\r\n---\r\nDefaults:\r\n\r\n  New-Tokens: '4'\r\n  dtype: "
                  "Float16  \r\nmodels: m"),
            clean);
  EXPECT_EQ(cases("defaults:\n  # short\r  new_tokens: 4\n  dtype: float16\rmodels: m\r"), clean);
}

TEST_F(SuiteTest, AFaultIsRefusedWithItsLineAndAWayOut) {
  const std::map<std::string, std::string> faults{
      {"models: [m]\ndefaults:\n  new_token: 4",
       R"(suite.yaml:3: unknown key "new_token"; did you mean "new_tokens"?)"},
      {"models:\n  - model: m\n    backend:\n      - eager\n      - aot_inducter",
       R"(:5: backend: unknown backend "aot_inducter"; did you mean "aot_inductor"?)"},
      {"models: [m]\ndtype: float16", R"(:2: unknown key "dtype"; it belongs under "defaults")"},
      {"models: [m]\ndefaults: {device: tpu9000}", "choose from cpu, cuda, rocm, auto"},
      {"models: [m]\ndefaults: {batch_size: 0}",
       R"(:2: batch_size: "0" is not a whole number from 1)"},
      {"models: [m]\ndefaults: {prompt_tokens: [1,024]}", "without separators"},
      {"models: [m]\ndefaults:\n  mode: forward, generate", "a list goes in brackets"},
      {"models: [m]\ndefaults:\n  mode:\n  seed: 1", ":3: mode has no value"},
      {"models: [m]\ndefaults: {seed: [1, 2]}", "one value, not a list"},
      {"models: [m]\nmodels: [n]", R"(:2: "models" is given twice)"},
      {"models:\n  - m\n  - m",
       ":3: the case \"m eager forward cuda float32 1x128\" is already planned"},
      {"models:\n  - {model: m, skip: [{device: cpu}]}", R"(:2: a skip needs a "reason")"},
      {"models:\n  - {dtype: float16}", R"(:2: needs a "model")"},
      {"models:\n  - {name: n, config: {a: 1}}", "weights: random"},
      {"models:\n  - {model: ./m, revision: v1}", "for a model on the Hub"},
      {"models: [m]\n---\nmodels: [n]", "a second YAML document"},
      {"models:\n\t- m", "not tabs"},
      {"defaults:\n  seed:\xC2\xA0 1\n  mode: forward", "no-break spaces"},
      {"models: [caf\xE9]", ":1: not UTF-8"},
      {"", "the suite is empty"},
  };
  for (const auto& fault : faults)
    EXPECT_THAT(refusal([&] { cases(fault.first); }), HasSubstr(fault.second));
}

TEST_F(SuiteTest, InputPastALimitIsRefused) {
  std::string bomb = "models: [m]\ndefaults:\n  config:\n    a0: &a0 [x, x]\n";
  for (int i = 1; i < 28; ++i) bomb += fmt::format("    a{0}: &a{0} [*a{1}, *a{1}]\n", i, i - 1);
  EXPECT_THAT(refusal([&] { cases(bomb); }), HasSubstr("aliases expanded"));
  EXPECT_THAT(refusal([&] { cases("defaults: {config: &a {a: *a}}"); }),
              HasSubstr("nested deeper"));
  EXPECT_THAT(refusal([&] { cases(std::string(2 << 20, '#')); }),
              HasSubstr("larger than the limit"));
  std::vector<int> hundred(100);
  std::iota(hundred.begin(), hundred.end(), 1);
  EXPECT_THAT(refusal([&] {
                cases(fmt::format(
                    "models: [{{model: m, batch_size: {0}, prompt_tokens: {0}, new_tokens: {0}}}]",
                    hundred));
              }),
              HasSubstr("4000000 cases, past the limit"));
}

}  // namespace
}  // namespace torchgauge
