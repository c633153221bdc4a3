#include "harness/accuracy/expectations.hpp"

#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

constexpr const char* kCommon = "aot_inductor.csv";

Result ended(Status status, Mode mode = Mode::kGenerate, Device device = Device::kCpu,
             const std::string& model = "m") {
  Result result{.series = some_series(model), .status = status};
  result.series.mode = mode;
  result.series.device = device;
  return result;
}

class ExpectationsTest : public InFolder {
 protected:
  std::string_view verdict(const Result& result) {
    return name_of(Expectations(path("")).check(result).verdict);
  }
  void update(const std::vector<Result>& results,
              const std::optional<std::string>& reason = std::nullopt) {
    Expectations(path("")).update(results, reason);
  }
};

TEST_F(ExpectationsTest, VerdictsAreThoseOfPyTorchsChecker) {
  write(kCommon, "name,accuracy,graph_breaks\n\n\n\nm,pass,0\n\n\n\nbad,fail_to_run,0\n");
  const auto of = [&](const char* model, Status status) {
    return verdict(ended(status, Mode::kGenerate, Device::kCpu, model));
  };
  EXPECT_EQ(of("m", Status::kPass), "PASS");
  EXPECT_EQ(of("m", Status::kFailAccuracy), "FAIL");
  EXPECT_EQ(of("m", Status::kSkipped), "FAIL");
  EXPECT_EQ(of("bad", Status::kFailToRun), "XFAIL");
  EXPECT_EQ(of("bad", Status::kTimeout), "FAIL");
  EXPECT_EQ(of("bad", Status::kPass), "IMPROVED");
  EXPECT_EQ(of("new", Status::kPass), "MISSING_EXPECTED");
}

/// A row for `some_series`, whose qualifiers are each blank, the case's own, or another's.
struct DrawnRow {
  std::string cells = "m";
  int qualifiers = 0;
  bool covers = true;
  bool passes;

  explicit DrawnRow(std::mt19937& random) : passes(random() % 4 != 0) {
    cells += passes ? ",pass" : ",timeout";
    for (const auto& choices :
         {std::array{"generate", "forward"}, std::array{"float32", "float16"},
          std::array{"Default", "fast"}, std::array{"pretrained", "random"}}) {
      const auto draw = random() % 8;
      cells += fmt::format(",{}", draw < 3 ? choices.at(draw / 2) : "");
      qualifiers += draw < 3 ? 1 : 0;
      covers = covers && draw != 2;
    }
  }
};

TEST_F(ExpectationsTest, TheIndexFindsWhatASearchOfEveryRowWould) {
  std::mt19937 random(1);
  std::set<std::string> outcomes;
  for (int round = 0; round < 300; ++round) {
    std::string text = "name,accuracy,mode,dtype,variant,weights\n";
    std::map<int, std::set<std::string>> verdicts{{-1, {"MISSING_EXPECTED"}}};
    for (int i = 0; i <= round % 12; ++i) {
      const DrawnRow row(random);
      text += row.cells + "\n";
      if (row.covers) verdicts[row.qualifiers].insert(row.passes ? "PASS" : "IMPROVED");
    }
    write(kCommon, text);
    const std::set<std::string>& narrowest = verdicts.rbegin()->second;
    std::string found = "refused";
    refusal([&] { found = verdict(ended(Status::kPass)); });
    ASSERT_EQ(found, narrowest.size() == 1 ? *narrowest.begin() : "refused") << text;
    outcomes.insert(found);
  }
  EXPECT_EQ(outcomes.size(), 4);
  write(kCommon, "name,accuracy\nm,pass\nm,pass\nm,pass\nm,timeout\n");
  EXPECT_THAT(refusal([&] { verdict(ended(Status::kPass)); }),
              HasSubstr(":5: disagrees with line 2"));
}

TEST_F(ExpectationsTest, AReasonIsWrittenWithNoPassword) {
  update({ended(Status::kFailToRun)}, "http://me:hunter2@mirror is down");
  EXPECT_THAT(read(std::string("cpu/") + kCommon), HasSubstr("http://me:***@mirror is down"));
}

Result with_breaks(double count) {
  Result result = ended(Status::kPass);
  result.series.options["compiler"] = "inductor";
  result.metrics.set(kGraphBreaks, count);
  return result;
}

TEST_F(ExpectationsTest, GraphBreaksMustBeAsExpectedWhereBothCountThem) {
  write(kCommon, "name,accuracy,graph_breaks,flaky\nm,pass,2.0,true\n");
  EXPECT_EQ(verdict(with_breaks(2)), "PASS");
  EXPECT_EQ(verdict(with_breaks(3)), "FAIL");
  EXPECT_EQ(verdict(with_breaks(1)), "IMPROVED");
  EXPECT_EQ(verdict(ended(Status::kPass)), "PASS");
  write(kCommon, "name,accuracy,graph_breaks\nm,pass,\n");
  EXPECT_EQ(verdict(with_breaks(3)), "PASS");
  write(kCommon, "name,accuracy,graph_breaks\nm,pass,few\n");
  EXPECT_THAT(refusal([&] { verdict(with_breaks(0)); }), HasSubstr(":2: graph_breaks \"few\""));
  EXPECT_EQ(verdict(ended(Status::kPass)), "PASS");
}

TEST_F(ExpectationsTest, MoreGraphBreaksNeedAReasonAndFewerDoNot) {
  EXPECT_THAT(refusal([&] { update({with_breaks(2)}); }), HasSubstr("2 graph breaks"));
  update({with_breaks(0)});
  EXPECT_THAT(refusal([&] { update({with_breaks(2)}); }), HasSubstr("2 graph breaks"));
  update({with_breaks(2)}, "known");
  EXPECT_EQ(verdict(with_breaks(2)), "PASS");
  Result elsewhere = with_breaks(2);
  elsewhere.series.mode = Mode::kForward;
  EXPECT_EQ(verdict(elsewhere), "FAIL");
  update({with_breaks(1)});
  EXPECT_THAT(read_text(path("cpu") / kCommon, 1000), HasSubstr("known"));
  EXPECT_EQ(verdict(with_breaks(2)), "FAIL");
}

TEST_F(ExpectationsTest, FlakinessNeverExcusesACrash) {
  write(kCommon, "name,accuracy,flaky,mode\nm,pass,yes,generate\nm,fail_accuracy,TRUE,forward\n");
  EXPECT_EQ(verdict(ended(Status::kFailAccuracy)), "FAIL_BUT_FLAKY");
  EXPECT_EQ(verdict(ended(Status::kFailToRun)), "FAIL");
  EXPECT_EQ(verdict(ended(Status::kPass, Mode::kForward)), "PASS_BUT_FLAKY");
}

TEST_F(ExpectationsTest, APlatformsRowWinsAndThenTheNarrowestRow) {
  write(kCommon, "name,accuracy,mode,dtype\nm,OOM,forward,\nm,pass,,\nm,timeout,forward,float16\n");
  write("rocm/aot_inductor.csv", "name,accuracy\nm,fail_accuracy\n");
  for (const Device device : {Device::kCpu, Device::kCuda}) {
    EXPECT_EQ(verdict(ended(Status::kPass, Mode::kGenerate, device)), "PASS");
    EXPECT_EQ(verdict(ended(Status::kOutOfMemory, Mode::kForward, device)), "XFAIL");
  }
  EXPECT_EQ(verdict(ended(Status::kFailAccuracy, Mode::kForward, Device::kRocm)), "XFAIL");
}

TEST_F(ExpectationsTest, ReadsFilesAsSpreadsheetsSaveThem) {
  for (const char* text : {"\xEF\xBB\xBFName;Accuracy;Graph Breaks\r\n;;\r\nm;PASS;0\r\n",
                           "Nightly, December\n\naccuracy\tname\npass\t m \n",
                           "\"name\",\"accuracy\",,\r\"m\",\"pass\",,",
                           "sep=;\nname;accuracy;notes\nm;pass;\"a;\nb\""}) {
    write(kCommon, text);
    EXPECT_EQ(verdict(ended(Status::kPass)), "PASS") << text;
  }
}

TEST_F(ExpectationsTest, AFaultIsRefusedWithItsLine) {
  const std::map<std::string, std::string> faults{
      {"name,accuracy\r\n\r\nm,pas\r\n",
       R"(aot_inductor.csv:3: unknown status "pas"; did you mean "pass"?)"},
      {"name,accuracy,dtpye\n", R"(:1: unknown column "dtpye"; did you mean "dtype"?)"},
      {"name,accuracy,device\n", "the path says it"},
      {"name,graph_breaks\n", R"(no "accuracy" column)"},
      {"name,accuracy,Name\n", "appears twice"},
      {"name,accuracy\nm,pass\nm,OOM\n", ":3: disagrees with line 2"},
      {"name,accuracy,reason\nm,OOM,big, really\n", ":2: 4 cells under a header of 3"},
      {"name,accuracy\nm,\"pass\n\n", ":2: a quote is not closed"},
      {"m,pass\n", "no header row"},
  };
  for (const auto& [text, message] : faults) {
    write(kCommon, text);
    EXPECT_THAT(refusal([&] { verdict(ended(Status::kPass)); }), HasSubstr(message));
  }
}

TEST_F(ExpectationsTest, UpdateMergesAndKeepsWhatItDoesNotKnow) {
  write(kCommon, "name;accuracy;graph_breaks;calls_captured\nz;OOM;3;17\n");
  update({ended(Status::kPass, Mode::kForward), ended(Status::kPass)});
  EXPECT_EQ(read(kCommon), "name;accuracy;graph_breaks;calls_captured\nm;pass;0;\nz;OOM;3;17\n");
}

TEST_F(ExpectationsTest, AWorseningNeedsAReasonStaysOnItsPlatformAndGoesWhenRepaired) {
  write(kCommon, "name,accuracy\nm,pass\n");
  const std::vector run{ended(Status::kPass, Mode::kForward, Device::kRocm, "new"),
                        ended(Status::kTimeout, Mode::kGenerate, Device::kRocm)};
  EXPECT_THAT(refusal([&] { update(run); }), HasSubstr("--reason"));
  EXPECT_EQ(read(kCommon), "name,accuracy\nm,pass\n");

  update(run, "=slow, again");
  EXPECT_EQ(read("rocm/aot_inductor.csv"),
            "name,accuracy,graph_breaks,mode,dtype,variant,weights,reason\nm,timeout,0,generate,"
            "float32,default,pretrained,\"'=slow, again\"\n");
  EXPECT_EQ(verdict(ended(Status::kTimeout)), "FAIL");
  update({ended(Status::kPass, Mode::kGenerate, Device::kRocm)});
  EXPECT_THAT(read("rocm/aot_inductor.csv"), testing::EndsWith("reason\n"));
}

TEST_F(ExpectationsTest, AnAcceptedFailureExcusesOnlyTheCaseThatFailed) {
  const std::vector run{ended(Status::kFailToRun),
                        ended(Status::kFailToRun, Mode::kGenerate, Device::kCpu, "new")};
  write("cpu/aot_inductor.csv", "name,accuracy\nm,pass\n");
  update(run, "why");
  EXPECT_EQ(verdict(run[0]), "XFAIL");
  EXPECT_EQ(verdict(run[1]), "XFAIL");
  EXPECT_EQ(verdict(ended(Status::kFailToRun, Mode::kForward)), "FAIL");
  EXPECT_EQ(verdict(ended(Status::kFailToRun, Mode::kGenerate, Device::kCuda, "new")),
            "MISSING_EXPECTED");
}

TEST_F(ExpectationsTest, CasesThatNoColumnTellsApartMustAgree) {
  Result larger = ended(Status::kOutOfMemory);
  larger.series.batch_size = 64;
  EXPECT_THAT(refusal([&] { update({ended(Status::kPass), larger}, "why"); }),
              HasSubstr("cannot tell"));
  EXPECT_TRUE(fs::is_empty(path("")));
}

TEST_F(ExpectationsTest, AfterAnyUpdateTheRunPassesAndOtherPlatformsAreAsBefore) {
  std::mt19937 random(4);
  const std::array statuses{Status::kPass, Status::kPass, Status::kFailAccuracy, Status::kSkipped};
  std::map<std::pair<Device, Mode>, Status> latest;
  for (int i = 0; i < 150; ++i) {
    const auto device = static_cast<Device>(random() % 3);
    std::vector<Result> run;
    for (const Mode mode : {Mode::kForward, Mode::kGenerate}) {
      run.push_back(
          ended(latest[{device, mode}] = statuses.at(random() % statuses.size()), mode, device));
    }
    update(run, "why");
    for (const auto& [where, status] : latest) {
      ASSERT_THAT(verdict(ended(status, where.second, where.first)),
                  testing::AnyOf("PASS", "XFAIL"))
          << i;
    }
  }
}

TEST(Csv, ANegativeNumberIsNoFormula) {
  EXPECT_EQ(format_csv({.header = {.cells = {"-0.3", "-1+A1"}}}), "-0.3,'-1+A1\n");
}

TEST(Csv, AnyCellSurvivesARoundTrip) {
  std::mt19937 random(5);
  for (int i = 0; i < 1000; ++i) {
    const std::string cell(trim(mutate(i % 2 == 0 ? "'=a,b\"c" : "-1;x\ny z", random)));
    const CsvTable table{.separator = std::string_view(",;\t")[i % 3],
                         .header = {.cells = {"name", "text"}},
                         .rows = {{.cells = {"m", cell}}}};
    EXPECT_THAT(parse_csv(format_csv(table), "file", "name").rows.at(0).cells,
                ElementsAre("m", cell));
  }
}

}  // namespace
}  // namespace torchgauge
