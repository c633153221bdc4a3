#include "harness/store/track.hpp"

#include <tuple>

namespace torchgauge {

bool precedes(const RunSummary* one, const RunSummary* other) {
  const auto place = [](const RunSummary& run) {
    const std::string_view time = run.info.started_at;
    return std::tuple(time != kUnknownWord, time, run.key);
  };
  return place(*one) < place(*other);
}

Tally Outcome::tally() const {
  Tally one{.missing = status ? 0 : 1};
  if (status) one.add(*status, verdict);
  return one;
}

std::optional<std::size_t> Track::find(const RunSummary& run) const {
  const auto found = std::ranges::lower_bound(outcomes, &run, precedes, &Outcome::run);
  if (found == outcomes.end() || found->run != &run) return std::nullopt;
  return found - outcomes.begin();
}

std::optional<double> Track::value(std::size_t column, std::size_t outcome) const {
  const std::vector<double>& all = values.at(column);
  return !all.empty() && all[outcome] > 0 ? std::optional(all[outcome]) : std::nullopt;
}

bool Track::has_values(std::size_t outcome) const {
  return std::ranges::any_of(
      values, [&](const std::vector<double>& all) { return !all.empty() && all[outcome] > 0; });
}

Points Track::points(std::size_t column) const {
  const std::vector<double>& all = values.at(column);
  Points found;
  found.runs.reserve(all.size());
  found.values.reserve(all.size());
  found.places.reserve(all.size());
  for (std::size_t place = 0; place < all.size(); ++place) {
    const std::size_t i = at(place);
    if (all[i] == 0) continue;
    found.runs.push_back(outcomes[i].run);
    found.values.push_back(all[i]);
    found.places.push_back(place);
  }
  return found;
}

}  // namespace torchgauge
