#include "harness/model_files/eager_support.hpp"

#include "harness/base/digest.hpp"
#include "harness/cache/cache_hold.hpp"
#include "harness/cache/fingerprint.hpp"

namespace torchgauge {

protocol::TryKeys::Reply EagerSupport::try_keys(const protocol::TryKeys& request,
                                                TimeLimit& limit) {
  Json key{request.model.config, request.model.suite_keys, request.keys};
  for (const fs::path& folder : python_.installation.modeling_folders())
    key.push_back(folder_fingerprint(folder, cache_folder() / "fingerprints"));
  const fs::path file = cache_folder() / "configs" / (digest(dump_json(key)) + ".json");
  const CacheHold hold(file);
  protocol::TryKeys::Reply reply;
  // A file that is absent or damaged is written anew.
  if (!attempt([&] { reply = read_json_object(file); })) return reply;

  python_.progress.stage("asking transformers which keys of the config have an effect");
  reply = python_.workers.ask(python_.installation.worker_of(std::string(kTransformers)), request,
                              limit);
  write_atomically(file, dump_json(reply));
  return reply;
}

std::optional<std::string> EagerSupport::find_obstacle(const protocol::ModelFiles& files,
                                                       TimeLimit& limit) {
  if (files.function) return fmt::format("{}: it is a module of your own", files.config_place);
  if (files.code) return fmt::format("{}: the model has code of its own", files.config_place);
  const auto [obstacle, unread_keys] = python_.workers.ask(
      python_.installation.worker(), protocol::ReadConfig{.model = files}, limit);
  if (obstacle || unread_keys.empty()) return obstacle;
  const auto key = try_keys({.model = files, .keys = unread_keys}, limit).effective_key;
  if (!key) return std::nullopt;
  const Json::json_pointer place(*key);
  return fmt::format("{}: {} is not implemented", files.config_place,
                     describe_member(place, files.config.at(place)));
}

std::optional<std::string> EagerSupport::obstacle(const protocol::ModelFiles& files,
                                                  TimeLimit& limit) {
  const auto [answer, is_new] =
      answers_.try_emplace(Json{files.config, files.config_place, files.code, files.suite_keys});
  if (is_new) {
    if (const auto failure = attempt([&] { answer->second = find_obstacle(files, limit); }))
      answer->second = *failure;
  }
  if (const auto* failure = std::get_if<CaseFailure>(&answer->second)) throw CaseFailure(*failure);
  return std::get<0>(answer->second);
}

}  // namespace torchgauge
