#include "harness/accuracy/expectations.hpp"

#include <algorithm>
#include <set>

#include "harness/base/files.hpp"
#include "harness/base/secrets.hpp"

namespace torchgauge {
namespace {

Verdict verdict_of(const Expectation& expected, Status actual) {
  if (actual == expected.status)
    return actual == Status::kPass ? Verdict::kPass : Verdict::kExpectedFailure;
  // Flakiness excuses numbers that come and go, and never a crash.
  if (expected.flaky && actual == Status::kPass) return Verdict::kPassButFlaky;
  if (expected.flaky && actual == Status::kFailAccuracy) return Verdict::kFailButFlaky;
  return actual == Status::kPass ? Verdict::kImproved : Verdict::kFail;
}

bool is_flawless(const Result& result) {
  return result.status == Status::kPass && graph_breaks_of(result).value_or(0) == 0;
}

}  // namespace

std::optional<std::int64_t> graph_breaks_of(const Result& result) {
  const auto breaks = result.metrics.get(kGraphBreaks);
  return breaks ? std::optional(static_cast<std::int64_t>(breaks->value)) : std::nullopt;
}

Expectations::Expectations(fs::path path)
    : path_(std::move(path)),
      is_one_file_(fs::exists(path_) ? !fs::is_directory(path_)
                                     : lower_case(path_.extension().string()) == ".csv") {}

ExpectedFile& Expectations::file(const fs::path& path) {
  return files_.try_emplace(path, path).first->second;
}

ExpectedFile& Expectations::common_file(const Series& series) {
  return file(is_one_file_ ? path_ : path_ / (series.backend + ".csv"));
}

ExpectedFile& Expectations::platform_file(const Series& series) {
  const fs::path& common = common_file(series).path();
  return file(is_one_file_ ? common : path_ / name_of(series.device) / common.filename());
}

ExpectedFile& Expectations::deciding_file(const Series& series) {
  ExpectedFile& platform = platform_file(series);
  return platform.find(series) != nullptr ? platform : common_file(series);
}

Check Expectations::check(const Result& result) {
  ExpectedFile& source = deciding_file(result.series);
  const Expectation* expected = source.find(result.series);
  if (expected == nullptr) return {.place = source.path().string()};
  Check check{.verdict = verdict_of(*expected, result.status),
              .expected = expected->status,
              .place = fmt::format("{}:{}", source.path().string(), expected->row.line)};
  const auto breaks = graph_breaks_of(result);
  if (breaks && expected->graph_breaks && breaks != expected->graph_breaks) {
    check.expected_graph_breaks = expected->graph_breaks;
    const bool worse = breaks > expected->graph_breaks || check.verdict == Verdict::kFail;
    check.verdict = worse ? Verdict::kFail : Verdict::kImproved;
  }
  return check;
}

std::map<std::pair<std::string, std::string>, std::string> Expectations::absent_from(
    std::span<const Series> cases) {
  std::map<std::pair<std::string, std::string>, std::string> places;
  RowKeys seen;
  for (const Series& series : cases) {
    for (const ExpectedFile* source : {&platform_file(series), &common_file(series)}) {
      for (const Qualifiers& qualifiers : qualifiers_covering(series)) {
        if (!seen.emplace(source, series.backend, qualifiers).second) continue;
        for (const Expectation* row : source->rows_with(qualifiers)) {
          places.try_emplace({row->name, series.backend},
                             fmt::format("{}:{}", source->path().string(), row->row.line));
        }
      }
    }
  }
  for (const Series& series : cases) places.erase({series.model, series.backend});
  return places;
}

Expectations::RowKeys Expectations::rows_over_flaws(std::span<const Result> results) {
  RowKeys rows;
  for (const Result& result : results) {
    if (is_flawless(result)) continue;
    const Series& series = result.series;
    for (const ExpectedFile* source : {&platform_file(series), &common_file(series)}) {
      for (const Qualifiers& qualifiers : qualifiers_covering(series))
        rows.emplace(source, series.model, qualifiers);
    }
  }
  return rows;
}

ExpectedFile& Expectations::record(const Result& result, const RowKeys& over_flaws,
                                   const std::string& reason) {
  const Series& series = result.series;
  // Only a pass is taken to hold for platforms, modes and dtypes that did not run. Where that is
  // wrong the gate says so, while an expected failure that is too broad would hide a real one.
  const bool new_pass = is_flawless(result) && deciding_file(series).find(series) == nullptr;
  ExpectedFile& target = new_pass ? common_file(series) : platform_file(series);
  const auto all_passed_under = [&](const Expectation& row) {
    return !over_flaws.contains({&target, row.name, row.qualifiers()});
  };

  const Expectation broad{.name = series.model, .graph_breaks = 0};
  const Expectation narrow{.name = series.model,
                           .status = result.status,
                           .graph_breaks = graph_breaks_of(result).value_or(0),
                           .mode = series.mode,
                           .dtype = series.dtype,
                           .weights = series.weights,
                           .variant = series.variant,
                           .reason = reason};
  Expectation* existing = target.find(series);
  if (existing != nullptr &&
      (existing->qualifiers() == narrow.qualifiers() || all_passed_under(*existing))) {
    existing->status = result.status;
    if (graph_breaks_of(result)) existing->graph_breaks = narrow.graph_breaks;
    if (is_flawless(result) || !reason.empty()) existing->reason = reason;
  } else {
    target.add(new_pass && all_passed_under(broad) ? broad : narrow);
  }
  return target;
}

void Expectations::drop_needless_rows(std::span<const Series> updated) {
  // A model's cases that ask the same share one pass over its rows.
  std::set<std::tuple<const ExpectedFile*, std::string, Status, std::optional<std::int64_t>, bool>>
      asked;
  for (const Series& series : updated) {
    ExpectedFile& platform = platform_file(series);
    ExpectedFile& common = common_file(series);
    const Expectation* own = platform.find(series);
    if (&platform == &common || own == nullptr || own->flaky) continue;
    const Expectation* shared = common.find(series);
    if (shared == nullptr || shared->qualifiers().count() > 0 ||
        !asked.emplace(&platform, series.model, own->status, own->graph_breaks, series.is_traced())
             .second)
      continue;
    // Only where every other row for the model says the same can no case be changed by the removal.
    const auto differs = [&](const Expectation& row) {
      return !row.agrees_with(*own) ||
             (series.is_traced() && row.graph_breaks != own->graph_breaks);
    };
    if (!common.any_row_of(series.model, differs) && !platform.any_row_of(series.model, differs))
      platform.remove_model(series.model);
  }
}

bool Expectations::adds_breaks(const Result& result) {
  const Check found = check(result);
  const auto allowed = found.expected ? found.expected_graph_breaks : 0;
  return allowed && graph_breaks_of(result) > allowed;
}

std::vector<fs::path> Expectations::update(std::span<const Result> results,
                                           const std::optional<std::string>& reason) {
  const auto is_off = [&](const Result& result) { return fails_gate(check(result).verdict); };
  std::set<ExpectedFile*> changed;
  std::vector<Series> updated;
  const RowKeys over_flaws = rows_over_flaws(results);
  for (const Result& result : results) {
    if (!is_off(result)) continue;
    const bool new_skip = result.status == Status::kSkipped && !check(result).expected;
    if (result.status != Status::kPass && !new_skip && !reason) {
      throw InputError(
          "\"{}\" would be expected to end in {}; accept that with --reason TEXT. Nothing was "
          "written",
          label(result.series), name_of(result.status));
    }
    if (!reason && adds_breaks(result)) {
      throw InputError(
          "\"{}\" would be expected to have {} graph breaks; accept that with --reason TEXT. "
          "Nothing was written",
          label(result.series), graph_breaks_of(result).value_or(0));
    }
    const std::string why = is_flawless(result) ? "" : reason.value_or(result.message.value_or(""));
    changed.insert(&record(result, over_flaws, masked(why)));
    updated.push_back(result.series);
  }
  drop_needless_rows(updated);

  if (const auto stubborn = std::ranges::find_if(results, is_off); stubborn != results.end()) {
    throw InputError(
        "\"{}\" and a case that the CSV's columns cannot tell from it ended differently; "
        "give one another \"name\" in the suite. Nothing was written",
        label(stubborn->series));
  }
  std::vector<fs::path> written;
  for (auto& [path, expected] : files_) {
    if (!changed.contains(&expected)) continue;
    expected.save();
    written.push_back(path);
  }
  return written;
}

}  // namespace torchgauge
