#include "harness/model_files/model_sources.hpp"

#include "harness/base/digest.hpp"
#include "harness/model_files/model_config.hpp"

namespace torchgauge {
namespace {

bool is_on_hub(const Case& spec) {
  return !spec.source.location.empty() && !spec.source.is_folder();
}

}  // namespace

protocol::Fetch ModelSources::config_request(const Case& spec) const {
  return {.model = spec.source.location, .revision = spec.source.revision, .offline = offline_};
}

template <typename Request>
const Json& ModelSources::remembered(std::string_view tool, const Request& request,
                                     TimeLimit& limit) {
  const auto [answer, is_new] = answers_.try_emplace(Json(request));
  if (is_new) {
    python_.progress.stage(tool == "fetch" ? "fetching the model" : "tokenizing the prompt");
    const auto failure = attempt([&] {
      answer->second = Json(python_.workers.ask(python_.installation.tool(tool), request, limit));
    });
    if (failure) answer->second = *failure;
  }
  if (const auto* failure = std::get_if<CaseFailure>(&answer->second)) throw CaseFailure(*failure);
  return std::get<Json>(answer->second);
}

std::optional<std::string> ModelSources::revision(const Case& spec) const {
  if (std::optional<std::string> content; spec.source.function) {
    attempt([&] { content = digest(MappedFile(spec.source.location).bytes()); });
    return content;
  }
  const auto answer = answers_.find(Json(config_request(spec)));
  if (answer == answers_.end() || !std::holds_alternative<Json>(answer->second))
    return std::nullopt;
  return std::get<Json>(answer->second).get<protocol::Fetch::Reply>().revision;
}

protocol::ModelFiles ModelSources::config(const Case& spec, TimeLimit& limit) {
  protocol::ModelFiles files{.config = Json::object(),
                             .dtype = spec.series.stored_dtype(),
                             .model_class = spec.source.model_class};
  if (spec.series.dtype == Dtype::kAutocast) files.autocast = spec.series.compute_dtype();
  if (spec.source.function) {
    files.function = files.config_place = spec.source.location + ":" + *spec.source.function;
    return files;
  }
  if (!spec.source.location.empty()) {
    const std::string folder =
        is_on_hub(spec)
            ? remembered("fetch", config_request(spec), limit).get<protocol::Fetch::Reply>().folder
            : spec.source.location;
    files.config_place = fs::path(folder) / "config.json";
    try {
      files.config =
          parse_model_config(read_text(files.config_place, kMaxJsonFileBytes), files.config_place);
    } catch (const InputError& error) {
      throw CaseFailure(Status::kModelFailToLoad, error.what());
    }
    if (spec.source.trusted && files.config.contains("auto_map")) files.code = folder;
  }
  if (!spec.series.config.empty()) {
    const Json overrides = Json::parse(spec.series.config);
    files.suite_keys = keys_set_by(overrides);
    override_config(files.config, overrides);
    files.config_place =
        spec.config_place + (files.config_place.empty() ? "" : ", over " + files.config_place);
  }
  if (files.model_class) {
    files.config["architectures"] = Json::array({*files.model_class});
    if (files.config_place.empty()) files.config_place = *files.model_class;
  }
  return files;
}

Json ModelSources::config_at_hand(const Case& spec) {
  Json found = Json::object();
  TimeLimit limit{.allowed = spec.timeout};
  if (!is_on_hub(spec) || revision(spec)) attempt([&] { found = config(spec, limit).config; });
  return found;
}

protocol::ModelFiles ModelSources::files(const Case& spec, TimeLimit& limit) {
  protocol::ModelFiles files = config(spec, limit);
  if (files.function) return files;
  const protocol::Fetch rest{.model = spec.source.location,
                             .revision = revision(spec),
                             .weights = spec.series.weights == WeightsKind::kPretrained,
                             .code = files.code.has_value()};
  std::string folder = spec.source.location;
  if (is_on_hub(spec) && (rest.weights || rest.code))
    folder = remembered("fetch", rest, limit).get<protocol::Fetch::Reply>().folder;
  if (rest.weights) files.checkpoint = folder;
  return files;
}

protocol::ModelFiles ModelSources::without_weights(Case spec, TimeLimit& limit) {
  spec.series.weights = WeightsKind::kRandom;
  return files(spec, limit);
}

protocol::Tokenizer ModelSources::tokenizer(const Case& spec, TimeLimit& limit) {
  config(spec, limit);
  protocol::Tokenizer source{
      .model = spec.source.location, .revision = revision(spec), .trusted = spec.source.trusted};
  if (is_on_hub(spec)) {
    source.model = remembered("fetch", protocol::FetchTokenizer{source}, limit)
                       .get<protocol::FetchTokenizer::Reply>()
                       .folder;
  }
  return source;
}

std::vector<std::int64_t> ModelSources::encode(const Case& spec, const std::string& text,
                                               TimeLimit& limit) {
  const protocol::Encode request{.tokenizer = tokenizer(spec, limit), .text = text};
  auto tokens = remembered("text", request, limit).get<protocol::Encode::Reply>().tokens;
  if (tokens.empty()) throw CaseFailure(Status::kFailToRun, "the prompt comes to no tokens");
  return tokens;
}

std::vector<std::int64_t> ModelSources::encode_if_possible(const Case& spec,
                                                           const std::string& text,
                                                           TimeLimit& limit) {
  tokenizer(spec, limit);
  try {
    return encode(spec, text, limit);
  } catch (const CaseFailure& failure) {
    if (failure.status != Status::kModelFailToLoad) throw;
    return {};
  }
}

std::string ModelSources::decode(const Case& spec, std::vector<std::int64_t> tokens,
                                 TimeLimit& limit) {
  const protocol::Decode request{.tokenizer = tokenizer(spec, limit), .tokens = std::move(tokens)};
  return python_.workers.ask(python_.installation.tool("text"), request, limit).text;
}

}  // namespace torchgauge
