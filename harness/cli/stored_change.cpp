#include "harness/cli/stored_change.hpp"

#include "harness/history/changes.hpp"
#include "harness/store/timeline.hpp"

namespace torchgauge::cli {
namespace {

/// The case's flags in a result's command, by key.
std::map<std::string_view, std::string> settings_in(const std::string& command) {
  const std::vector<std::string> words = shell_words(command);
  std::map<std::string_view, std::string> settings;
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::string flag = words[i].substr(0, words[i].find('='));
    const auto key = std::ranges::find(keys(), flag, flag_of);
    if (key == keys().end()) continue;
    if (key->takes == Takes::kSwitch) {
      settings[key->name] = "true";
    } else if (flag != words[i]) {
      settings[key->name] = words[i].substr(flag.size() + 1);
    } else if (i + 1 < words.size()) {
      settings[key->name] = words[++i];
    }
  }
  return settings;
}

bool can_run_code(std::string_view key, const std::string& value) {
  return key == "executables" || key == "trust_remote_code" || key == "inductor_configs" ||
         (key == "model" && value.find(".py:") != std::string::npos) ||
         (key == "config" && value.find("implementation") != std::string::npos);
}

/// A speedup follows from two times, of which the one that moved can be paired.
Metric metric_to_bisect(const Change& change) {
  const auto time =
      std::ranges::find(change.shifts, "ms", [](const Shift& shift) { return shift.metric.unit; });
  return change.lead().metric.is_speedup() && time != change.shifts.end() ? time->metric
                                                                          : change.lead().metric;
}

}  // namespace

StoredChange read_change(const std::string& db, const std::string& id, CaseFlags& flags) {
  Store store = Store::open(db);
  const Transaction moment = store.snapshot();
  const Timeline timeline(store);
  Watcher watcher;
  watcher.catch_up(timeline.tracks());
  const Change& change = *watcher.named({&id, 1}).front();
  StoredChange found{.metric = metric_to_bisect(change),
                     .last_before = change.lead().last_before,
                     .first = change.lead().first};

  const auto stored = store.find_case(*timeline.find_run(found.first.id), *change.track);
  auto settings = settings_in(stored ? stored->result.command : "");
  if (settings.empty() && flags.given("model").empty())
    throw InputError(
        "change {}: its result has no command; give its case by --model and other flags",
        change.id);
  if (found.metric.name == kBaselineLatency.name) {
    settings["backend"] = change.track->series.baseline;
    settings.erase("quantize");
    settings.erase("attention");
    found.metric = kLatency;
  }
  // The search decides these.
  for (const char* key : {"baseline", "precision", "max_time", "min_launches", "steps", "explain"})
    settings.erase(key);
  const bool was_run_here = store.find_recipe(found.first.id).has_value();
  for (const auto& [key, value] : settings) {
    if (!flags.given(key).empty()) continue;
    if (!was_run_here && can_run_code(key, value))
      throw InputError(
          "change {}: its run was imported, and its {} can run code; if you trust that, give it "
          "yourself: {} {}",
          change.id, key, flag_of(key_named(key)),
          key_named(key).takes == Takes::kSwitch ? "" : shell_quote(value));
    flags.given(key) = {value};
  }
  return found;
}

}  // namespace torchgauge::cli
