#include "harness/history/news.hpp"

#include "harness/base/digest.hpp"
#include "harness/base/json.hpp"

namespace torchgauge {
namespace {

std::string mark_of(const Track& track, std::string_view topic, const RunSummary& run) {
  return digest(dump_json({track.id, topic, run.info.id}));
}

/// The first runs at the new level, of each metric that fails the gate.
std::vector<std::string> marks_of(const Change& change) {
  constexpr std::size_t kMarkedRuns = 3;
  std::vector<std::string> marks;
  for (const Shift& shift : change.shifts) {
    if (standing_of(shift) != Standing::kOpen) continue;
    const Points points = change.track->points(find_column(shift.metric.name).value_or(0));
    const std::span since(
        std::ranges::find(points.runs, shift.anchor,
                          [](const RunSummary* run) -> auto& { return run->info.id; }),
        points.runs.end());
    for (const RunSummary* run : since.first(std::min(since.size(), kMarkedRuns)))
      marks.push_back(mark_of(*change.track, shift.metric.name, *run));
  }
  return marks;
}

}  // namespace

News news_in(const Overview& overview, const std::set<std::string>& known) {
  News news;
  // Keeps the marks that are not known, and says whether that is all of them.
  const auto take = [&](std::vector<std::string> marks) {
    const auto old = std::erase_if(marks, [&](const auto& mark) { return known.contains(mark); });
    news.marks.insert(news.marks.end(), marks.begin(), marks.end());
    return old == 0 && !marks.empty();
  };
  for (const Change* change : overview.regressions) {
    if (take(marks_of(*change))) news.regressions.push_back(change);
  }
  for (NewFailure failure : overview.failures) {
    std::vector<std::string> marks;
    for (const Outcome& outcome : std::span(failure.first, failure.last + 1)) {
      if (!outcome.status) continue;
      marks.push_back(mark_of(*failure.track, "status", *outcome.run));
      failure.last = &outcome;
    }
    if (take(std::move(marks))) news.failures.push_back(failure);
  }
  return news;
}

}  // namespace torchgauge
