#include "harness/store/store.hpp"

#include <unistd.h>

#include "harness/results/run_json.hpp"
#include "harness/store/timeline.hpp"
#include "tests/unit/support.hpp"

namespace torchgauge {
namespace {

using StoreTest = InFolder;

Run some_run() {
  Result result{.series = some_series("it's \"é\""),
                .status = Status::kFailAccuracy,
                .message = "why",
                .verdict = Verdict::kExpectedFailure,
                .accuracy = Accuracy{.reference = "eager", .max_error = 0.1},
                .sampling = Sampling{.launches = 4},
                .samples = {{.latency_ms = 1.0 / 3, .phases = with_ttft(0.25)}},
                .warnings = {"careful"},
                .command = "again",
                .log = "line\nline"};
  result.series.config = R"({"a":[1,null]})";
  result.metrics.set(kLatency,
                     Estimate{.value = 1.0 / 3, .interval = Interval{.low = 0.1, .high = 0.7}});
  result.metrics.set(kLoadTime, 2.5);
  return {.info = {.id = "r",
                   .started_at = "2026-01-02T03:04:05Z",
                   .machine = {.name = "box"},
                   .versions = {{"torch", "2"}}},
          .results = {result},
          .missing = {some_series("unfinished")}};
}

void save(Store& store, const Run& run) {
  store.begin_run(run.info, std::vector{run.results.at(0).series, run.missing.at(0)});
  store.add_result(run.info, run.results.at(0));
}

TEST_F(StoreTest, AResultIsThereForOthersBeforeItsRunEnds) {
  Store writer = Store::create(path("db"));
  save(writer, some_run());
  Store reader = Store::open(path("db"));
  EXPECT_EQ(Json(reader.find_run("r")), Json(some_run()));
  EXPECT_EQ(Json(Timeline(reader).runs().at(0)->tally),
            Json(Tally{.known_failing = 1, .missing = 1}));
  EXPECT_FALSE(reader.find_run("other"));
}

/// Opens the store with no right to write it, which root must give up.
Store open_as_a_reader(const fs::path& file) {
  using fs::perms;
  fs::permissions(file.parent_path(), perms::all);
  fs::permissions(file, perms::owner_read | perms::group_read | perms::others_read);
  const bool is_root = getuid() == 0;
  EXPECT_TRUE(!is_root || setresuid(65534, 65534, 0) == 0);
  const std::shared_ptr<void> restore(nullptr, [&](void*) {
    EXPECT_TRUE(!is_root || setresuid(0, 0, 0) == 0);
    fs::permissions(file, perms::owner_write, fs::perm_options::add);
  });
  return Store::open(file);
}

TEST_F(StoreTest, AReaderThatCannotWriteSeesWhatIsOnlyInTheLog) {
  Store writer = Store::create(path("db"));
  save(writer, some_run());
  EXPECT_EQ(Json(open_as_a_reader(path("db")).find_run("r")), Json(some_run()));
}

TEST_F(StoreTest, AReaderWithoutLocksStopsOnceTheFileIsWritten) {
  Store::create(path("db"));
  fs::last_write_time(path("db"), fs::last_write_time(path("db")) - std::chrono::seconds(5));
  Store reader = open_as_a_reader(path("db"));
  EXPECT_FALSE(reader.find_run("r"));
  Store::create(path("db")).merge(std::vector{some_run()});
  EXPECT_THAT([&] { reader.find_run("r"); },
              testing::ThrowsMessage<EnvironmentError>(HasSubstr("while it was being read")));
}

TEST_F(StoreTest, AStoredResultIsNeverReplaced) {
  Store store = Store::create(path("db"));
  auto run = some_run();
  save(store, run);
  run.results[0].status = Status::kPass;
  EXPECT_THROW(store.add_result(run.info, run.results[0]), Error);
  EXPECT_THAT(refusal([&] { save(store, run); }), HasSubstr("already has a run"));
  EXPECT_EQ(Json(store.find_run("r")), Json(some_run()));
}

TEST_F(StoreTest, WhatIsNotItsOwnIsRefusedAndLeftAlone) {
  Store::create(path("newer"));
  Database(path("newer"), Database::Open::kOrCreate).script("PRAGMA user_version = 99");
  Database(path("foreign"), Database::Open::kOrCreate).script("CREATE TABLE mine (x)");
  write("text", std::string(200, 'x'));
  const std::map<std::string, std::string> messages{
      {"newer", "upgrade torchgauge"}, {"foreign", "other program"}, {"text", "not a database"}};
  for (const auto& entry : messages) {
    const std::string before = read(entry.first);
    EXPECT_THAT(refusal([&] { Store::create(path(entry.first)); }), HasSubstr(entry.second));
    EXPECT_EQ(read(entry.first), before);
  }
}

}  // namespace
}  // namespace torchgauge
