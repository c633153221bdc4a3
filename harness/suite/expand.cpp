#include <algorithm>

#include "harness/suite/conditions.hpp"
#include "harness/suite/pytorch_yaml.hpp"
#include "harness/suite/suite.hpp"

namespace torchgauge {
namespace {

Settings built_in_defaults() {
  Settings settings;
  for (const Key& key : keys()) {
    if (!key.fallback.empty()) settings[key.name] = read_flag(key, std::string(key.fallback));
  }
  return settings;
}

void overlay(Settings& settings, const Settings& over) {
  if (over.contains("prompt_tokens")) settings.erase("prompt");
  for (const auto& [name, values] : over) settings[name] = values;
}

/// Whether an entry has a model of this name. If so, its others are dropped.
bool narrow_to(const std::string& name, Settings& settings) {
  const auto keep_wanted = [&](std::string_view key) {
    if (!settings.contains(key)) return false;
    const auto found = std::ranges::find(settings[key], name, &Value::text);
    if (found == settings[key].end()) return false;
    settings[key] = {*found};
    return true;
  };
  const bool is_named = settings.contains("name") || settings.contains("model");
  return is_named ? keep_wanted("name") || keep_wanted("model") : keep_wanted("class");
}

/// `--model` picks from the suite's models, and one that the suite lacks runs with the defaults.
std::vector<SuiteEntry> choose_models(const Suite& suite, const Settings& flags) {
  if (!flags.contains("model")) {
    if (!suite.models.empty()) return suite.models;
    if (flags.contains("config")) return {{.place = "--config"}};
    if (flags.contains("class")) return {{.place = "--class"}};
    const std::string& place = suite.defaults.place;
    throw InputError("{}no model to run; give --model, or a suite with a \"models\" list",
                     place.empty() ? "" : place + ": ");
  }
  std::vector<SuiteEntry> chosen;
  for (const Value& wanted : flags.at("model")) {
    const std::size_t before = chosen.size();
    for (SuiteEntry entry : suite.models) {
      if (narrow_to(wanted.text, entry.settings)) chosen.push_back(entry);
    }
    if (chosen.size() == before)
      chosen.push_back({.place = wanted.place, .settings = {{"model", {wanted}}}});
  }
  return chosen;
}

void resolve_auto(Settings& settings, const std::function<Device()>& best_device) {
  if (!settings.contains("device")) return;
  for (Value& value : settings["device"]) {
    if (lower_case(value.text) == kAuto) value.text = name_of(best_device());
  }
}

/// Variants that are defined all run, beside the backend as it is, unless some are chosen.
void choose_variants(Settings& settings) {
  if (!settings.contains("variants") || settings.contains("variant")) return;
  const Value definitions = settings["variants"].front();
  std::vector<Value>& chosen = settings["variant"];
  chosen.push_back({.text = Series{}.variant, .place = definitions.place});
  const Json defined = Json::parse(definitions.text);
  for (const auto& [name, definition] : defined.items())
    chosen.push_back({.text = name, .place = definitions.place});
}

double count_cases(const Settings& settings) {
  double count = 1;
  for (const auto& [name, values] : settings) count *= static_cast<double>(values.size());
  return count;
}

void drop_what_does_not_apply(Case& spec) {
  Series& series = spec.series;
  const TaskKind& task = task_of(series.mode);
  if (!task.has_new_tokens) series.new_tokens = 0;
  if (!task.trains) spec.training = {};
  if (spec.only_float32 && series.dtype != Dtype::kFloat32)
    spec.in_place_of = std::exchange(series.dtype, Dtype::kFloat32);
  if (series.dtype != Dtype::kAutocast || spec.amp_dtype == usual_amp_dtype(series.device))
    spec.amp_dtype.reset();
  if (spec.source.function) series.batch_size = series.prompt_tokens = series.new_tokens = 0;
}

/// The default backends, of which `eager` does only some work, and `aot_inductor` only inference.
void choose_default_backend(Case& spec, bool changes_model) {
  std::string& backend = spec.series.backend;
  if (backend == kEager) {
    backend = changes_model ? std::string(kTransformers) : spec.plain_backend();
  } else if (task_of(spec.series.mode).trains || spec.source.function) {
    backend = kTorchCompile;
  }
}

/// A model's entry with all else in the suite that applies to it. Of its rules, the first counts.
SuiteEntry with_defaults(const SuiteEntry& entry, const Suite& suite) {
  std::vector layers{&suite.defaults, &entry};
  for (const SuiteEntry* plain : {&suite.defaults, &entry}) {
    if (suite.is_for_accuracy && !plain->for_accuracy.empty())
      layers.push_back(&plain->for_accuracy.front());
  }
  SuiteEntry whole{.place = entry.place};
  for (const SuiteEntry* layer : layers) {
    overlay(whole.settings, layer->settings);
    whole.skips.insert(whole.skips.begin(), layer->skips.begin(), layer->skips.end());
    whole.tolerances.insert(whole.tolerances.begin(), layer->tolerances.begin(),
                            layer->tolerances.end());
  }
  return whole;
}

std::vector<Case> multiply(const Settings& settings) {
  std::vector<Case> cases(1);
  for (const Key& key : keys()) {
    if (!settings.contains(key.name)) continue;
    std::vector<Case> grown;
    for (const Case& base : cases) {
      for (const Value& value : settings.at(key.name)) apply(key, value, grown.emplace_back(base));
    }
    cases = std::move(grown);
  }
  std::ranges::for_each(cases, drop_what_does_not_apply);
  return cases;
}

void check_model(const Case& spec, const std::string& place) {
  if (spec.source.function &&
      (spec.source.model_class || !spec.series.config.empty() || !spec.prompt.empty())) {
    throw InputError(
        "{}: {} makes its own module and inputs, so it takes no \"class\", \"config\" or "
        "\"prompt\"",
        place, spec.series.model);
  }
  if (spec.chosen_reference == kEager &&
      (spec.needs_python() || with_backend(spec, spec.series.backend).is_quantized())) {
    throw InputError(
        "{}: eager is no reference for training, amp, quantisation or a module of your own; use "
        "--reference transformers",
        place);
  }
  if (spec.source.revision && (spec.source.is_folder() || spec.source.location.empty())) {
    throw InputError("{}: \"revision\" is for a model on the Hub, and {} is not one", place,
                     spec.series.model);
  }
  if (!spec.source.location.empty()) return;
  if (!spec.prompt.empty())
    throw InputError("{}: a config alone has no tokenizer, so it takes no \"prompt\"", place);
  if (spec.series.model.empty() || (spec.series.config.empty() && !spec.source.model_class)) {
    throw InputError(
        "{}: needs a \"model\" or a \"class\", or else a \"name\" and a whole \"config\"", place);
  }
  if (spec.series.weights != WeightsKind::kRandom) {
    throw InputError("{}: a config alone has no checkpoint; set \"weights: random\"", place);
  }
}

/// The cases so far, of which no two share a series.
class Plan {
 public:
  void add(const Case& spec, const SuiteEntry& entry) {
    std::vector<Planned>& alike = by_label_[label(spec.series)];
    const auto twin = std::ranges::find_if(
        alike, [&](const Planned& other) { return cases_[other.index].series == spec.series; });
    if (twin == alike.end()) {
      alike.push_back({.index = cases_.size(), .entry = &entry});
      cases_.push_back(spec);
    } else if (cases_[twin->index].device_index != spec.device_index) {
      throw InputError(
          "{}: the case \"{}\" is planned on two GPUs, whose results could not be told apart; give "
          "each a run of its own",
          entry.place, label(spec.series));
    } else if (twin->entry != &entry || cases_[twin->index].source != spec.source) {
      // Within an entry, a repeat comes from a key that does not apply, as new_tokens to forward.
      throw InputError(
          "{}: the case \"{}\" is already planned by {}; give one of them another \"name\"",
          entry.place, label(spec.series), twin->entry->place);
    }
  }

  std::vector<Case> take() { return std::move(cases_); }

 private:
  struct Planned {
    std::size_t index;
    const SuiteEntry* entry;
  };
  std::vector<Case> cases_;
  std::map<std::string, std::vector<Planned>> by_label_;
};

/// Gives each value of a key's list the side's value instead, so that the lists stay in step.
void take_side(Settings& settings, const Settings& side) {
  if (side.contains("prompt_tokens")) settings.erase("prompt");
  if (side.contains("model")) {
    settings.erase("name");
    settings.erase("revision");
  }
  for (const auto& [name, values] : side)
    settings[name].assign(std::max<std::size_t>(1, settings[name].size()), values.front());
}

/// Each file is read once, into `known`.
const PytorchYaml* pytorch_yaml_of(const Settings& settings,
                                   std::map<std::filesystem::path, PytorchYaml>& known) {
  if (!settings.contains("pytorch_yaml")) return nullptr;
  const Value& value = settings.at("pytorch_yaml").front();
  return &known.try_emplace(value.folder / value.text, value.folder / value.text).first->second;
}

/// Settles what depends on the rest of a case. `given` has the keys that are not built-in defaults.
void apply_rules(const SuiteEntry& given, const PytorchYaml* pytorch, bool changes_model,
                 Case& spec) {
  spec.requested.default_backends = !given.settings.contains("backend");
  if (spec.requested.default_backends) choose_default_backend(spec, changes_model);
  spec.requested.skips = skipped_backends(given.skips, spec);
  if (pytorch != nullptr) {
    spec.requested.skips.merge(pytorch->skips(spec));
    if (!given.settings.contains("tolerance"))
      spec.tolerance = pytorch->tolerance(spec.series).value_or(spec.tolerance);
  }
  choose_tolerance(given.tolerances, spec);
}

/// Visits every product of the lists, of which some may come to the same case.
void for_each_case(const Suite& suite, const Settings& flags, const Settings& side,
                   bool sides_change_model, const std::function<Device()>& best_device,
                   const std::function<void(Case, const SuiteEntry&)>& visit) {
  const Settings defaults = built_in_defaults();
  Settings overrides = flags;
  overrides.erase("model");

  std::map<std::filesystem::path, PytorchYaml> pytorch_yamls;
  double count = 0;
  const std::vector<SuiteEntry> entries = choose_models(suite, flags);
  for (const SuiteEntry& entry : entries) {
    SuiteEntry given = with_defaults(entry, suite);
    overlay(given.settings, overrides);
    Settings settings = defaults;
    overlay(settings, given.settings);
    choose_variants(settings);
    take_side(settings, side);
    given.settings.insert(side.begin(), side.end());
    count += count_cases(settings);
    if (count > kMaxCases) {
      throw InputError("{}: the lists multiply into {:.0f} cases, past the limit of {}",
                       entry.place, count, kMaxCases);
    }

    if (flags.contains("tolerance") || side.contains("tolerance")) given.tolerances.clear();
    resolve_auto(settings, best_device);
    for (Conditional& skip : given.skips) resolve_auto(skip.conditions, best_device);
    for (Conditional& rule : given.tolerances) resolve_auto(rule.conditions, best_device);

    const PytorchYaml* pytorch = pytorch_yaml_of(settings, pytorch_yamls);
    std::vector<Case> cases = multiply(settings);
    // Then all of them leave `eager` out, or they would differ in their backend too.
    const bool changes_model =
        sides_change_model || std::ranges::any_of(cases, [](const Case& spec) {
          return with_backend(spec, std::string(kEager)).compile.changes_model();
        });
    for (Case& spec : cases) {
      check_model(spec, entry.place);
      if (spec.source.function && !given.settings.contains("mode") &&
          spec.series.mode != Mode::kForward)
        continue;
      apply_rules(given, pytorch, changes_model, spec);
      if (suite.ignores_skips) spec.requested.skips.clear();
      visit(std::move(spec), entry);
    }
  }
}

}  // namespace

std::vector<Case> expand(const Suite& suite, const Settings& flags,
                         const std::function<Device()>& best_device) {
  Plan plan;
  for_each_case(suite, flags, {}, false, best_device,
                [&](const Case& spec, const SuiteEntry& entry) {
                  plan.add(with_backend(spec, spec.series.backend), entry);
                });
  return plan.take();
}

std::vector<AbPair> expand_ab_pairs(const Suite& suite, const Settings& flags, const Settings& a,
                                    const Settings& b, const std::function<Device()>& best_device) {
  const auto cases_of = [&](const Settings& side, bool sides_change_model) {
    std::vector<Case> cases;
    for_each_case(suite, flags, side, sides_change_model, best_device,
                  [&](Case spec, const SuiteEntry& /*entry*/) {
                    spec.requested.baseline =
                        spec.series.backend;  // The other side takes a baseline's place.
                    cases.push_back(with_backend(spec, spec.series.backend));
                  });
    return cases;
  };
  const auto changes_model = [&](const Settings& side) {
    return std::ranges::any_of(cases_of(side, false),
                               [](const Case& spec) { return spec.compile.changes_model(); });
  };
  const bool either_does = changes_model(a) || changes_model(b);
  const std::vector<Case> first = cases_of(a, either_does);
  const std::vector<Case> second = cases_of(b, either_does);
  std::vector<AbPair> pairs;
  std::set<std::pair<std::string, std::string>> seen;
  for (std::size_t i = 0; i < first.size(); ++i) {
    if (seen.emplace(flags_of(first[i]), flags_of(second.at(i))).second)
      pairs.push_back({.a = first[i], .b = second[i]});
  }
  return pairs;
}

}  // namespace torchgauge
