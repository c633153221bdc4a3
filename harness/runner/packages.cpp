#include "harness/runner/packages.hpp"

#include <unistd.h>

#include <set>

#include "harness/base/digest.hpp"
#include "harness/runner/fingerprint.hpp"
#include "harness/runner/machine.hpp"

namespace torchgauge {
namespace {

std::vector<protocol::Graph> graphs_of(const Case& spec) {
  const Series& series = spec.series;
  protocol::Graph graph{.cached = series.mode == Mode::kGenerate, .batch_size = series.batch_size};
  if (spec.shapes == Shapes::kDynamic) return {graph};
  graph.tokens = series.prompt_tokens;
  if (!graph.cached) return {graph};
  graph.capacity = series.prompt_tokens + series.new_tokens - 1;
  if (series.new_tokens == 1 || series.prompt_tokens == 1) return {graph};
  protocol::Graph decode = graph;
  decode.tokens = 1;
  return {graph, decode};
}

std::set<std::string> compiler_settings() {
  std::set<std::string> settings;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    for (const std::string_view prefix :
         {"TORCHINDUCTOR_", "AOT_INDUCTOR_", "AOTINDUCTOR_", "TRITON_",
          "ATEN_CPU_CAPABILITY=", "TORCH_CUDA_ARCH_LIST=", "PYTORCH_ROCM_ARCH=", "CXX="}) {
      if (text.starts_with(prefix) && text.find("_CACHE_DIR=") == std::string_view::npos)
        settings.emplace(text);
    }
  }
  return settings;
}

fs::path manifest_of(const fs::path& entry) { return fs::path(entry).concat(".json"); }

/// Named by its content, so that two runs that compile the same key never replace each other's
/// file.
fs::path package_of(const fs::path& entry, const Json& manifest) {
  return fs::path(entry).concat(fmt::format(".{}.pt2", manifest.at("digest").get<std::string>()));
}

/// A damaged entry counts as absent, and is compiled again.
std::optional<protocol::Package> read_entry(const fs::path& entry) {
  try {
    const Json manifest = read_json_object(manifest_of(entry));
    const fs::path package = package_of(entry, manifest);
    if (manifest.at("digest") != digest(MappedFile(package).bytes())) return std::nullopt;
    return protocol::Package{.path = package, .weights = manifest.at("weights")};
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

PackageCache::PackageCache(const Installation& installation, Progress& progress, fs::path scratch,
                           bool cold)
    : installation_(installation), progress_(progress), scratch_(std::move(scratch)), cold_(cold) {}

const Json& PackageCache::toolchain() {
  if (toolchain_.is_null()) {
    Json code;
    for (const fs::path& folder : installation_.compiler_folders()) {
      code[folder.filename().string()] =
          folder_fingerprint(folder, cache_folder() / "fingerprints");
    }
    toolchain_ = {{"code", code},
                  {"compiler", installation_.versions().at("compiler")},
                  {"cpu", describe_machine().cpu},
                  {"cpu_features", digest(cpu_features())},
                  {"settings", compiler_settings()}};
  }
  return toolchain_;
}

double PackageCache::compile(protocol::Compile request, const fs::path& entry, const Json& key,
                             TimeLimit& limit) {
  const TemporaryFolder staging(entry.parent_path());
  Command command = installation_.tool("compile");
  if (cold_) {
    command.environment = {
        {"TORCHINDUCTOR_CACHE_DIR", staging.path() / "inductor"},
        {"TRITON_CACHE_DIR", staging.path() / "triton"},
        // Inductor keeps its precompiled headers here, whatever its cache folder.
        {"TMPDIR", staging.path()}};
  }
  request.output = staging.path() / "package.pt2";
  const protocol::Compile::Reply reply = Client(command, progress_).call(request, limit);
  const Json manifest{{"key", key},
                      {"weights", reply.weights},
                      {"digest", digest(MappedFile(request.output).bytes())}};
  fs::rename(request.output, package_of(entry, manifest));
  write_atomically(manifest_of(entry), dump_json(manifest));
  return reply.compile_s;
}

CompiledCase PackageCache::get(const Case& spec, const Json& config, TimeLimit& limit) {
  const Series& series = spec.series;
  CompiledCase compiled{.compile_s = 0};
  for (const protocol::Graph& graph : graphs_of(spec)) {
    const protocol::Compile request{.config = config,
                                    .dtype = series.dtype,
                                    .device = series.device,
                                    .threads = series.threads,
                                    .graph = graph};
    const Json key{
        {"request", request}, {"device", series.device_name}, {"toolchain", toolchain()}};
    const fs::path entry =
        (cold_ ? scratch_ : cache_folder()) / "packages" / digest(dump_json(key));
    std::optional<protocol::Package> package = read_entry(entry);
    if (package) {
      compiled.compile_s.reset();
    } else {
      progress_.stage(fmt::format("building the {} package", series.backend));
      const double seconds = compile(request, entry, key, limit);
      if (compiled.compile_s) *compiled.compile_s += seconds;
      compiled.cache = cold_ ? CompileCache::kCold : CompileCache::kMiss;
      package = read_entry(entry);
    }
    if (!package)
      throw Error("{}: changed right after it was written", manifest_of(entry).string());
    compiled.packages.push_back(*package);
  }
  return compiled;
}

}  // namespace torchgauge
