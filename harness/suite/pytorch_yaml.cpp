#include "harness/suite/pytorch_yaml.hpp"

#include <algorithm>

#include "harness/suite/yaml_file.hpp"

namespace torchgauge {
namespace {

constexpr std::array kSkipKeys{"skip.all",          "skip.device.cpu",    "skip.device.cuda",
                               "skip.control_flow", "skip.test.training", "only_fp32"};
constexpr std::string_view kOnAnyDevice = "tolerance.higher_inference";
constexpr std::string_view kOnCpu = "tolerance.higher_inference_cpu";

constexpr std::string_view kInTraining = "tolerance.higher_training";

bool is_read(const std::string& key) {
  return std::ranges::count(kSkipKeys, key) > 0 || key == kTooLargeToCheck || key == kOnAnyDevice ||
         key == kOnCpu || key == kInTraining;
}

void gather(YamlFile& file, const YAML::Node& node, const std::string& key, int depth,
            std::map<std::string, std::set<std::string>>& lists) {
  if (depth > kMaxNesting)
    throw InputError("{}: nested deeper than {} levels", file.place(node.Mark()), kMaxNesting);
  if (is_read(key)) {
    if (node.IsMap())
      throw InputError("{}: {} takes a list of models", file.place(node.Mark()), key);
    std::set<std::string>& models = lists[key];
    // A list may hold aliases of other lists.
    for (const YAML::Node& item : file.items(node)) {
      if (item.IsScalar()) {
        models.emplace(trim(item.Scalar()));
      } else {
        gather(file, item, key, depth + 1, lists);
      }
    }
  } else if (node.IsMap()) {
    for (const auto& pair : node) {
      file.count(pair.first);
      gather(file, pair.second, (key.empty() ? "" : key + ".") + as_key(pair.first.Scalar()),
             depth + 1, lists);
    }
  }
}

}  // namespace

PytorchYaml::PytorchYaml(const std::filesystem::path& path) : name_(path.filename().string()) {
  constexpr std::string_view kNeeds = R"(lists such as "skip.all" or "tolerance.higher_inference")";
  YamlFile file(path, "file");
  gather(file, file.load(kNeeds), "", 0, lists_);
  if (lists_.empty())
    throw InputError("{}: is not like PyTorch's huggingface.yaml, which has {}", path.string(),
                     kNeeds);
}

bool PytorchYaml::lists(const std::string& key, const Series& series) const {
  return lists_.contains(key) && lists_.at(key).contains(series.model);
}

std::optional<double> PytorchYaml::tolerance(const Series& series) const {
  if (series.mode == Mode::kTrain)
    return lists(std::string(kInTraining), series) ? std::optional(2e-2) : std::nullopt;
  if (series.device == Device::kCpu && lists(std::string(kOnCpu), series)) return 5e-3;
  return lists(std::string(kOnAnyDevice), series) ? std::optional(4e-3) : std::nullopt;
}

std::map<std::string, std::string> PytorchYaml::skips(const Case& spec) const {
  const Series& series = spec.series;
  std::map<std::string, std::string> reasons;
  const auto skip = [&](const std::string& key, const std::vector<std::string>& backends) {
    if (!lists(key, series)) return;
    for (const std::string& backend : backends)
      reasons.emplace(backend, fmt::format("{} lists it under {}", name_, key));
  };
  const std::vector<std::string> all = backend_names(spec.executables);
  skip("skip.all", all);
  skip(series.device == Device::kCpu ? "skip.device.cpu" : "skip.device.cuda", all);
  skip("skip.control_flow", {"aot_inductor"});
  if (series.mode == Mode::kTrain) skip("skip.test.training", all);
  if (series.dtype != Dtype::kFloat32) skip("only_fp32", all);
  skip(std::string(kTooLargeToCheck), all);
  return reasons;
}

}  // namespace torchgauge
