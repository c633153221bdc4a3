#include "harness/model_files/model_library.hpp"

#include "harness/base/digest.hpp"
#include "harness/cache/cache_limit.hpp"
#include "harness/cache/file_digests.hpp"
#include "harness/cache/fingerprint.hpp"
#include "harness/environment/machine.hpp"
#include "harness/model_files/model_config.hpp"

namespace torchgauge {
namespace {

/// Raise it when the same seed and config would be written differently.
constexpr int kWeightsRecipe = 1;

std::string weights_key(const Case& spec, const protocol::ModelFiles& files) {
  Json key = key_of(files);
  key["recipe"] = kWeightsRecipe;
  if (!files.checkpoint || files.model_class) key["seed"] = spec.seed;
  if (spec.reference() != kEager) key["writer"] = spec.reference();
  return digest(dump_json(key));
}

/// Makes a folder of converted weights a whole model, which `from_pretrained` opens.
void write_config(const protocol::ModelFiles& files) {
  const fs::path file = fs::path(files.checkpoint.value_or("")) / "config.json";
  Json config = files.config;
  config.erase("quantization_config");
  config.erase("torch_dtype");
  config["dtype"] = files.dtype;
  const std::string text = dump_json(config, 2);
  std::string present;
  attempt([&] { present = read_text(file, kMaxJsonFileBytes); });
  if (present != text) write_atomically(file, text);
}

/// Has `write` fill a file that then takes this one's place, whole or not at all.
void write_into_cache(const fs::path& file, const Json& about,
                      const std::function<void(const fs::path&)>& write) {
  trim_cache();
  const TemporaryFolder staging(file.parent_path().parent_path());
  const fs::path staged = staging.path() / file.filename();
  write(staged);
  seal_into(file, staged, about);
}

void check_prompts(const Series& series) {
  // The runner holds the prompts, and must outlive any case.
  constexpr std::int64_t kMaxPromptTokens = 1 << 24;
  if (series.batch_size * series.prompt_tokens > kMaxPromptTokens) {
    throw CaseFailure(
        Status::kFailToRun,
        fmt::format("{} prompts of {} tokens are past the limit of {} in all; lower --batch-size",
                    series.batch_size, series.prompt_tokens, kMaxPromptTokens));
  }
}

void check_length(const Series& series, const protocol::Dimensions& dimensions) {
  const std::int64_t length = dimensions.encodes_prompt
                                  ? std::max(series.prompt_tokens, series.new_tokens)
                                  : series.prompt_tokens + series.new_tokens;
  const std::int64_t positions = dimensions.max_positions.value_or(length);
  if (length <= positions) return;
  const bool has_text = series.options.contains("prompt");
  throw CaseFailure(Status::kFailToRun,
                    fmt::format("{} prompt and {} new tokens are more than the model's {} "
                                "positions; {}{}",
                                series.prompt_tokens, series.new_tokens, positions,
                                has_text ? "shorten --prompt" : "lower --prompt-tokens",
                                series.new_tokens == 0 ? "" : ", or lower --new-tokens"));
}

}  // namespace

protocol::ModelFiles with_changes(protocol::ModelFiles files, const Case& spec) {
  if (spec.is_quantized()) files.quantize = spec.compile.quantize;
  files.attention = spec.compile.attention;
  return files;
}

Json key_of(const protocol::ModelFiles& files) {
  Json key{{"config", files.config}, {"dtype", files.dtype}};
  if (files.quantize) key["quantize"] = *files.quantize;
  if (files.attention) key["attention"] = *files.attention;
  if (files.model_class) key["class"] = *files.model_class;
  if (files.checkpoint) {
    // By content, since a chmod, a copy or a new download changes no weight.
    key["files"] = Json::object();
    for (const fs::directory_entry& entry : fs::directory_iterator(*files.checkpoint)) {
      const std::string name = entry.path().filename();
      if ((name.ends_with(".safetensors") || name.ends_with(".index.json")) &&
          entry.is_regular_file())
        key["files"][name] = remembered_digest(entry, cache_folder() / "fingerprints");
    }
  }
  if (files.code) {
    for (const fs::directory_entry& entry : fs::recursive_directory_iterator(*files.code)) {
      if (entry.path().extension() == ".py")
        key["code"][entry.path().lexically_relative(*files.code).string()] =
            digest(MappedFile(entry).bytes());
    }
  }
  return key;
}

fs::path ModelLibrary::cached_weights(const Case& spec, const protocol::ModelFiles& files,
                                      TimeLimit& limit) {
  python_.progress.stage("looking for the weights in the cache");
  const fs::path folder = cache_folder() / "weights" / weights_key(spec, files);
  const fs::path file = folder / "model.safetensors";
  CacheScope::keep(folder);
  const Command worker = python_.installation.worker_of(spec.reference());
  if (is_intact(file)) {
    protocol::Inspect cached{.model = files};
    cached.model.checkpoint = folder;
    bool mappable = false;
    const auto damage =
        attempt([&] { mappable = python_.workers.ask(worker, cached, limit).mappable; });
    if (mappable) return folder;
    if (damage && damage->status != Status::kModelFailToLoad) throw CaseFailure(*damage);
  }

  python_.progress.stage(fmt::format(
      "{} {}", files.checkpoint ? "converting the weights to" : "writing random weights in",
      name_of(files.dtype)));
  const Json about{
      {"model", spec.series.model}, {"weights", spec.series.weights}, {"dtype", files.dtype}};
  write_into_cache(file, about, [&](const fs::path& staged) {
    python_.workers.take(worker, limit)
        ->call(protocol::WriteWeights{.model = files, .seed = spec.seed, .output = staged}, limit);
  });
  return folder;
}

fs::path ModelLibrary::quantized_weights(const Case& spec, const protocol::ModelFiles& files,
                                         TimeLimit& limit) {
  const Series& series = spec.series;
  const Installation& installation = python_.installation;
  const Quantize scheme = spec.compile.quantize;
  // The packing depends on the device's instructions, and on torch's kernel for them.
  Json key{key_of(files), scheme, series.device_name, cpu_features()};
  for (const fs::path& code : installation.compiler_folders(kTransformers))
    key.push_back(folder_fingerprint(code, cache_folder() / "fingerprints"));
  const fs::path folder = cache_folder() / "weights" / digest(dump_json(key));
  const fs::path file = folder / "model.safetensors";
  CacheScope::keep(folder);
  if (is_intact(file)) return folder;

  python_.progress.stage(fmt::format("quantising the weights to {}", name_of(scheme)));
  const Json about{{"model", series.model}, {"weights", scheme}, {"dtype", files.dtype}};
  write_into_cache(file, about, [&](const fs::path& staged) {
    python_.workers.take(on_device_of(spec, installation.worker_of(spec.scorer())), limit)
        ->call(protocol::WriteQuantized{.model = files,
                                        .scheme = scheme,
                                        .device = series.device,
                                        .threads = series.threads,
                                        .numerics = spec.numerics,
                                        .output = staged},
               limit);
  });
  return folder;
}

protocol::ModelFiles ModelLibrary::changed(const Case& spec, const protocol::ModelFiles& files,
                                           TimeLimit& limit) {
  protocol::ModelFiles own = with_changes(files, spec);
  if (own.quantize) own.checkpoint = quantized_weights(spec, files, limit);
  return own;
}

std::optional<protocol::ModelShape> ModelLibrary::describe(const Case& spec,
                                                           const protocol::ModelFiles& files,
                                                           TimeLimit& limit) {
  if (files.function) return std::nullopt;
  const bool in_python = spec.eager_obstacle || spec.compile.changes_model();
  const Command worker =
      python_.installation.worker_of(std::string(in_python ? kTransformers : kEager));
  const protocol::Describe request{.model = with_changes(files, spec),
                                   .device = spec.series.device};
  // A process that has imported torchao must not go on to host an unquantised backend.
  return spec.is_quantized() ? python_.workers.take(worker, limit)->call(request, limit)
                             : python_.workers.ask(worker, request, limit);
}

protocol::Inspect::Reply ModelLibrary::inspect(const Case& spec, const protocol::ModelFiles& files,
                                               TimeLimit& limit) {
  if (const auto obstacle = eager_.obstacle(files, limit); obstacle && spec.reference() == kEager) {
    throw CaseFailure(
        Status::kModelFailToLoad,
        fmt::format("eager declines the model: {}; use --reference transformers", *obstacle));
  }
  protocol::Inspect::Reply facts = python_.workers.ask(
      python_.installation.worker_of(spec.reference()), protocol::Inspect{.model = files}, limit);
  if (const auto& why = facts.dimensions.cannot_generate;
      why && task_of(spec.series.mode).uses_kv_cache)
    throw CaseFailure(Status::kSkipped,
                      fmt::format("{}, so it has no {} mode", *why, name_of(spec.series.mode)));
  check_length(spec.series, facts.dimensions);
  return facts;
}

// Nothing is cached, since the function may import anything. It is called once for the weights and
// the inputs, so that all workers have the same even if it draws them with no seed.
PreparedModel ModelLibrary::own_module(const Case& spec, protocol::ModelFiles files,
                                       TimeLimit& limit) {
  python_.progress.stage("building the module");
  const fs::path folder = python_.scratch.path() / digest(dump_json({files, spec.seed}));
  fs::create_directories(folder);
  python_.workers.take(python_.installation.worker_of(spec.reference()), limit)
      ->call(
          protocol::WriteWeights{
              .model = files, .seed = spec.seed, .output = folder / "model.safetensors"},
          limit);
  files.checkpoint = folder;
  return {.files = std::move(files)};
}

PreparedModel ModelLibrary::prepare(const Case& spec, protocol::ModelFiles files,
                                    TimeLimit& limit) {
  if (files.function) return own_module(spec, std::move(files), limit);
  check_prompts(spec.series);
  protocol::Inspect::Reply facts = inspect(spec, files, limit);
  const bool untied = facts.untied;
  if (untied) {
    untie_head(files.config);
    facts = inspect(spec, files, limit);
  }
  if (!facts.mappable) {
    files.checkpoint = cached_weights(spec, files, limit);
    write_config(files);
  }
  return {.files = std::move(files),
          .dimensions = facts.dimensions,
          .untied = untied,
          .lacks_head = facts.lacks_head};
}

}  // namespace torchgauge
