#include "harness/runner/model_library.hpp"

#include <set>

#include "harness/base/digest.hpp"

namespace torchgauge {
namespace {

/// Raise it when the same seed and config would be written differently.
constexpr int kWeightsRecipe = 1;

protocol::Fetch fetch_request(const Case& spec) {
  return {.model = spec.source.location,
          .revision = spec.source.revision,
          .weights = spec.series.weights == WeightsKind::kPretrained};
}

bool is_on_hub(const Case& spec) {
  return !spec.source.location.empty() && !spec.source.is_folder();
}

std::string weights_key(const Case& spec, const protocol::ModelFiles& files) {
  Json key{{"recipe", kWeightsRecipe}, {"config", files.config}, {"dtype", files.dtype}};
  if (files.checkpoint) {
    std::set<std::string> stamps;
    for (const fs::directory_entry& entry : fs::directory_iterator(*files.checkpoint)) {
      if (entry.path().extension() == ".safetensors" || entry.path().extension() == ".json")
        stamps.insert(file_stamp(entry));
    }
    key["files"] = stamps;
  } else {
    key["seed"] = spec.seed;
  }
  return digest(dump_json(key));
}

void check_length(const Series& series, const protocol::Dimensions& dimensions) {
  // The runner holds the prompts, and must outlive any case.
  constexpr std::int64_t kMaxPromptTokens = 1 << 24;
  if (series.batch_size * series.prompt_tokens > kMaxPromptTokens) {
    throw CaseFailure(
        Status::kFailToRun,
        fmt::format("{} prompts of {} tokens are past the limit of {} in all; lower --batch-size",
                    series.batch_size, series.prompt_tokens, kMaxPromptTokens));
  }
  if (series.prompt_tokens + series.new_tokens <= dimensions.max_positions) return;
  throw CaseFailure(Status::kFailToRun,
                    fmt::format("{} prompt and {} new tokens are more than the model's {} "
                                "positions; lower --prompt-tokens or --new-tokens",
                                series.prompt_tokens, series.new_tokens, dimensions.max_positions));
}

}  // namespace

void ModelLibrary::look_up(const Case& spec) {
  if (!is_on_hub(spec) || lookups_.contains(fetch_request(spec))) return;
  auto tool = std::make_unique<Client>(installation_.tool("fetch"), progress_);
  tool->post(fetch_request(spec));
  lookups_.emplace(fetch_request(spec), std::move(tool));
}

std::optional<std::string> ModelLibrary::revision(const Case& spec) const {
  const auto lookup = lookups_.find(fetch_request(spec));
  if (lookup == lookups_.end() || !std::holds_alternative<protocol::Fetch::Reply>(lookup->second))
    return std::nullopt;
  return std::get<protocol::Fetch::Reply>(lookup->second).revision;
}

fs::path ModelLibrary::folder_of(const Case& spec, TimeLimit& limit) {
  if (!is_on_hub(spec)) return spec.source.location;
  look_up(spec);
  Lookup& lookup = lookups_.at(fetch_request(spec));
  if (const auto* tool = std::get_if<std::unique_ptr<Client>>(&lookup)) {
    progress_.stage("fetching the model");
    if (const auto failure = attempt([&] { lookup = (*tool)->await<protocol::Fetch>(limit); }))
      lookup = *failure;
  }
  if (const auto* failure = std::get_if<CaseFailure>(&lookup)) throw CaseFailure(*failure);
  return std::get<protocol::Fetch::Reply>(lookup).folder;
}

protocol::ModelFiles ModelLibrary::read_files(const Case& spec, TimeLimit& limit) {
  protocol::ModelFiles files{.config = Json::object(), .dtype = spec.series.dtype};
  if (!spec.source.location.empty()) {
    const fs::path folder = folder_of(spec, limit);
    files.config_place = folder / "config.json";
    if (spec.series.weights == WeightsKind::kPretrained) files.checkpoint = folder;
    try {
      files.config = read_json_object(files.config_place);
    } catch (const InputError& error) {
      throw CaseFailure(Status::kModelFailToLoad, error.what());
    }
  }
  if (!spec.series.config.empty()) {
    files.config.merge_patch(Json::parse(spec.series.config));
    files.config_place =
        spec.config_place + (files.config_place.empty() ? "" : ", over " + files.config_place);
  }
  return files;
}

fs::path ModelLibrary::cached_weights(const Case& spec, const protocol::ModelFiles& files,
                                      TimeLimit& limit) {
  const fs::path folder = cache_folder() / "weights" / weights_key(spec, files);
  if (fs::exists(folder)) {
    protocol::Inspect cached{.model = files};
    cached.model.checkpoint = folder;
    const auto damage = attempt([&] { workers_.ask(cached, limit); });
    if (!damage) return folder;
    if (damage->status != Status::kModelFailToLoad) throw CaseFailure(*damage);
  }

  progress_.stage(fmt::format(
      "{} {}", files.checkpoint ? "converting the weights to" : "writing random weights in",
      name_of(files.dtype)));
  const TemporaryFolder staging(folder.parent_path());
  const fs::path staged = staging.path() / "model.safetensors";
  workers_.take()->call(protocol::WriteWeights{.model = files, .seed = spec.seed, .output = staged},
                        limit);
  fs::create_directories(folder);
  fs::rename(staged, folder / staged.filename());
  return folder;
}

PreparedModel ModelLibrary::prepare(const Case& spec) {
  TimeLimit limit{.allowed = spec.timeout};
  protocol::ModelFiles files = read_files(spec, limit);
  const protocol::Inspect::Reply facts = workers_.ask(protocol::Inspect{.model = files}, limit);
  check_length(spec.series, facts.dimensions);
  if (!facts.mappable) files.checkpoint = cached_weights(spec, files, limit);
  return {.files = std::move(files), .dimensions = facts.dimensions};
}

}  // namespace torchgauge
