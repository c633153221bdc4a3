#include "server/api.hpp"

#include "harness/history/trunk.hpp"
#include "harness/results/run_json.hpp"
#include "harness/store/run_names.hpp"

namespace torchgauge::server {

const RunSummary& View::run(const std::string& name) const {
  return *timeline.find_run(RunNames(store).id_of(name));
}

Scope View::branch(const std::string& name) const {
  return scope_of(store, timeline, "", name.empty() ? likely_trunk(timeline) : name);
}

std::string Query::text(const std::string& name) const {
  const auto found = parameters.find(name);
  return found == parameters.end() ? "" : found->second;
}

std::string Query::required(const std::string& name) const {
  if (text(name).empty()) throw BadRequest("the parameter \"{}\" is needed", name);
  return text(name);
}

std::size_t Query::count(const std::string& name, std::size_t fallback, std::size_t most) const {
  if (!parameters.contains(name)) return fallback;
  const std::int64_t value = parse_integer(text(name)).value_or(-1);
  if (value < 0 || std::cmp_greater(value, most))
    throw BadRequest("{} is a whole number from 0 to {}", name, most);
  return value;
}

Json describe(const RunSummary& run) {
  Json out = run.info;
  out["summary"] = run.tally;
  out["devices"] = run.devices;
  return out;
}

Json describe(const Track& track) {
  return placed_series(track.machine, track.series, *track.names, track.id);
}

std::string_view status_word(const Outcome& outcome) {
  return outcome.status ? name_of(*outcome.status) : "missing";
}

}  // namespace torchgauge::server
