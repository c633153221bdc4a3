#include "tests/unit/suite_fixture.hpp"

namespace torchgauge {
namespace {

using VariantsTest = SuiteTest;
using Options = std::map<std::string, std::string>;

constexpr std::string_view kVariants = R"(defaults:
  mode: forward
  backend: [eager, aot_inductor, inductor]
  variants:
    frozen: {freezing: true, backend: aot_inductor}
    traced: {compiler: eager}
    tuned: {max_autotune: yes, inductor_configs: {cpp.simdlen: 256}}
models: [m])";

TEST_F(VariantsTest, EachRunsOnTheBackendsThatItChangesInOneWorkload) {
  const std::vector<Case> all = cases(kVariants);
  std::vector<std::string> rows;
  for (const Case& spec : all) {
    rows.push_back(fmt::format("{} {} over {}", spec.series.backend, spec.series.variant,
                               spec.series.baseline));
    EXPECT_TRUE(same_workload(all.front(), spec)) << rows.back();
  }
  EXPECT_THAT(rows,
              ElementsAre("eager default over eager", "aot_inductor default over eager",
                          "inductor default over transformers", "aot_inductor frozen over eager",
                          "inductor traced over transformers", "aot_inductor tuned over eager",
                          "inductor tuned over transformers"));
  EXPECT_EQ(all[1].series.options, (Options{{"shapes", "dynamic"}, {"weights_as", "inputs"}}));
  EXPECT_EQ(all[3].series.options.at("weights_as"), "constants");
  EXPECT_EQ(all[6].compile.inductor_settings(),
            (Json{{"max_autotune", true}, {"cpp.simdlen", 256}}));
  EXPECT_EQ(baseline_of(all[5]).series, all[0].series);
}

TEST_F(VariantsTest, AChangedModelIsSampledBesideThePlainOne) {
  const std::vector<Case> all = cases(R"(models:
  - {model: m, mode: forward, quantize: [none, INT8_weight], attention: [default, flex_attention]})");
  std::vector<std::string> rows;
  for (const Case& spec : all) {
    rows.push_back(fmt::format("{} {}", spec.series.backend, spec.series.variant));
    EXPECT_TRUE(same_workload(all.front(), spec)) << rows.back();
    EXPECT_EQ(baseline_of(spec).series.variant, "default");
    EXPECT_EQ(spec.series.is_its_own_baseline(), &spec == all.data());
  }
  EXPECT_THAT(rows, ElementsAre("transformers default", "aot_inductor default",
                                "transformers attention_flex", "aot_inductor attention_flex+static",
                                "transformers int8_weight", "aot_inductor int8_weight",
                                "transformers int8_weight+attention_flex",
                                "aot_inductor int8_weight+attention_flex+static"));
  EXPECT_THAT(flags_of(all.back()), HasSubstr("--quantize int8_weight --attention flex"));
}

TEST_F(VariantsTest, TheSidesOfAbKeepOneBackendWhenOnlyOneIsQuantised) {
  const std::vector<AbPair> pairs =
      expand_ab_pairs(read_suite(write("suite.yaml", "models: [m]")), {}, {},
                      read_side("--b-set", {"quantize=int8_weight"}), [] { return Device::kCpu; });
  ASSERT_EQ(pairs.size(), 4);
  for (const auto& [a, b] : pairs) EXPECT_EQ(a.series.backend, b.series.backend);
}

TEST_F(VariantsTest, ASideThatNamesAQuantisedVariantIsSetAgainstItsOwnBackend) {
  const Suite suite = read_suite(
      write("suite.yaml", "models: [{model: m, variants: {q: {quantize: int8_weight}}}]"));
  const auto pairs =
      expand_ab_pairs(suite, {}, read_side("--a-set", {"variant=default"}),
                      read_side("--b-set", {"variant=q"}), [] { return Device::kCpu; });
  ASSERT_EQ(pairs.size(), 4);
  for (const auto& [a, b] : pairs) EXPECT_EQ(a.series.backend, b.series.backend);
}

TEST_F(VariantsTest, RegionalIsASeriesOfItsOwnWhereItActs) {
  EXPECT_THAT(labels("models: [{model: m, mode: forward, regional: true}]"),
              ElementsAre(testing::Not(HasSubstr("regional")), HasSubstr("regional")));
  const auto reason = [&](const std::string& keys) {
    return cases("models: [{model: m, regional: true, " + keys + "}]")[0].skip_reason.value_or("");
  };
  EXPECT_THAT(reason("backend: aot_inductor, freezing: true"), HasSubstr("cannot be constants"));
  EXPECT_THAT(reason("backend: inductor, cudagraphs: true"), HasSubstr("cannot record a step"));
  EXPECT_THAT(reason("backend: aot_inductor, attention: flex"), HasSubstr("block mask"));
  EXPECT_EQ(reason("backend: aot_inductor, cudagraphs: true, mode: generate"), "");
}

TEST_F(VariantsTest, WhatCannotBeQuantisedIsASkipAndNeverAPlainRun) {
  const auto reason = [&](const std::string& keys) {
    return cases("models: [{model: m, quantize: int4_weight, " + keys + "}]")[0].skip_reason;
  };
  EXPECT_EQ(reason("backend: eager"), "eager has no quantize option");
  EXPECT_EQ(reason("mode: train"), "a quantised model does not train");
  EXPECT_EQ(reason("dtype: amp"), "a quantised model does not run under amp");
  EXPECT_THROW(reason("reference: eager"), InputError);
  EXPECT_THROW(reason("attention: someone/kernel"), InputError);
}

TEST_F(VariantsTest, OptionsWithNoNameAreDescribedHoweverTheyAreSpelt) {
  const auto series = [&](const std::string& keys) {
    return cases("models: [{model: m, backend: aot_inductor, " + keys + "}]")[0].series;
  };
  EXPECT_EQ(series("shapes: static, freezing: true").variant, "static+freezing");
  EXPECT_EQ(series("freezing: true"), series("inductor_configs: {freezing: true}"));
  EXPECT_EQ(series("compiler: eager, freezing: off"), series("seed: 1"));
  EXPECT_NE(series("inductor_configs: {a: 1}").variant, series("inductor_configs: {a: 2}").variant);
  EXPECT_EQ(series("variant: mine, max_autotune: true").variant, "mine");
  EXPECT_EQ(series("shapes: static, variant: a, variants: {a: {freezing: true}}").variant,
            "static+a");
  EXPECT_NE(series("trust_remote_code: true"), series("seed: 1"));
}

TEST_F(VariantsTest, ACasesOwnValuesGiveItsSeriesAgain) {
  const std::string more =
      "defaults: {prompt: ' a, b ', tolerance: 4e-3, shapes: static, baseline: inductor}\nmodels: "
      "[m]";
  for (const std::string_view suite : {kVariants, std::string_view(more)}) {
    for (const Case& spec : cases(suite)) {
      std::map<std::string, std::string> typed;
      for (const Key& key : keys()) {
        if (!key.get(spec).empty()) typed[std::string(key.name)] = key.get(spec);
      }
      const std::vector<Case> again = cases("models: []", typed);
      ASSERT_EQ(again.size(), 1);
      EXPECT_EQ(again[0].series, spec.series) << flags_of(spec);
    }
  }
}

TEST_F(VariantsTest, TransformersStandsInForEagerOnlyWhereEagerWasNotAskedFor) {
  const std::vector<Case> unasked =
      cases("models: [{model: m, mode: forward, skip: {backend: transformers, reason: slow}}]");
  EXPECT_EQ(declined_by_eager(unasked[0], "opt").series.backend, "transformers");
  EXPECT_EQ(declined_by_eager(unasked[0], "opt").skip_reason, "slow");
  EXPECT_EQ(declined_by_eager(unasked[1], "opt").series.baseline, "transformers");
  EXPECT_EQ(declined_by_eager(unasked[1], "opt").reference(), "transformers");
  EXPECT_EQ(
      declined_by_eager(cases("models: [{model: m, backend: eager}]")[0], "opt").series.backend,
      "eager");
}

TEST_F(VariantsTest, AnExecutableIsFoundBesideTheSuite) {
  const Case spec =
      cases("models: [{model: m, backend: Mine, executables: {mine: [bin/run, ./a, b/c, 4]}}]")[0];
  EXPECT_THAT(spec.executables.at(spec.series.backend),
              ElementsAre(path("bin/run").string(), path("a").string(), "b/c", "4"));
}

TEST_F(VariantsTest, ALengthThatIsGivenLaterReplacesAText) {
  constexpr std::string_view kText =
      "defaults: {prompt: hi, mode: forward, backend: eager}\nmodels: [m]";
  EXPECT_THAT(labels(kText), ElementsAre("m eager forward cuda float32 1xtext"));
  EXPECT_THAT(labels(kText, {{"prompt_tokens", "5"}}),
              ElementsAre("m eager forward cuda float32 1x5"));
}

TEST_F(VariantsTest, AFaultIsRefusedWithItsLineAndAWayOut) {
  const std::map<std::string, std::string> faults{
      {"variant: tuned", R"(:2: variant: "tuned" is not defined)"},
      {"variant: tunde, variants: {tuned: {freezing: true}}", R"(did you mean "tuned"?)"},
      {"variants: {a: {freezng: true}}",
       R"(:2: variants: a: freezng: unknown key "freezng"; did you mean "freezing"?)"},
      {"variants: {a: {freezing: maybe}}", "a: freezing: unknown value"},
      {"variants: {a: {}}", "needs settings"},
      {"variants: {default: {freezing: true}}", "choose another name"},
      {"variants: [a]", "expected names of variants"},
      {"executables: {../x: a}", "cannot be a name"},
      {"executables: {eager: a}", "is built in"},
      {"executables: {x: []}", "has no program"},
      {"skip: {backend: eagre, device: rocm, reason: r}",
       R"(:2: backend: unknown backend "eagre")"},
      {"reference: inductor", "choose from eager, transformers, auto"},
      {"tolerance: -1", "from 0 to 1"},
  };
  for (const auto& fault : faults) {
    EXPECT_THAT(refusal([&] { cases("models: [m]\ndefaults: {" + fault.first + "}"); }),
                HasSubstr(fault.second));
  }
}

}  // namespace
}  // namespace torchgauge
