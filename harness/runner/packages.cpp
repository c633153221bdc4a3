#include "harness/runner/packages.hpp"

#include <unistd.h>

#include <set>

#include "harness/base/digest.hpp"
#include "harness/runner/fingerprint.hpp"
#include "harness/runner/hardware.hpp"
#include "harness/runner/machine.hpp"
#include "harness/runner/model_library.hpp"

namespace torchgauge {
namespace {

std::vector<protocol::Graph> graphs_of(const Case& spec) {
  const Series& series = spec.series;
  const bool cached = series.mode == Mode::kGenerate;
  protocol::Graph graph{.role = cached ? protocol::Role::kStep : protocol::Role::kForward,
                        .batch_size = series.batch_size};
  if (spec.compile.shapes == Shapes::kDynamic) return {graph};
  graph.tokens = series.prompt_tokens;
  if (!cached) return {graph};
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
    return protocol::Package{
        .path = package, .weights = manifest.at("weights"), .cache = manifest.at("cache")};
  } catch (const InputError&) {
    return std::nullopt;
  } catch (const Json::exception&) {
    return std::nullopt;
  }
}

}  // namespace

std::map<std::string, std::string> empty_caches(const fs::path& folder) {
  fs::create_directories(folder);
  return {{"TORCHINDUCTOR_CACHE_DIR", folder / "inductor"},
          {"TRITON_CACHE_DIR", folder / "triton"},
          // Inductor keeps its precompiled headers here, whatever its cache folder.
          {"TMPDIR", folder}};
}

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

protocol::Compile::Reply PackageCache::compile(const Case& spec, protocol::Compile request,
                                               const fs::path& entry, const Json& key,
                                               TimeLimit& limit) {
  if (request.device != Device::kCpu && !installation_.toolkit())
    throw Error("{}", no_toolkit_message(request.device));
  const TemporaryFolder staging(entry.parent_path());
  Command command = on_device_of(spec, installation_.tool("compile"));
  if (cold_) command.environment.merge(empty_caches(staging.path()));
  request.output = staging.path() / "package.pt2";
  protocol::Compile::Reply reply = Client(command, progress_).call(request, limit);
  const Json manifest{{"key", key},
                      {"weights", reply.weights},
                      {"cache", reply.cache},
                      {"digest", digest(MappedFile(request.output).bytes())}};
  fs::rename(request.output, package_of(entry, manifest));
  write_atomically(manifest_of(entry), dump_json(manifest));
  return reply;
}

CompiledCase PackageCache::get(const Case& spec, const protocol::Load& load, TimeLimit& limit) {
  const Series& series = spec.series;
  protocol::Compile request{.model = load.model,
                            .device = series.device,
                            .threads = series.threads,
                            .numerics = spec.numerics,
                            .inductor_configs = spec.compile.inductor_settings()};
  if (spec.compile.weights_as == WeightsAs::kInputs) request.model.checkpoint.reset();
  std::vector<protocol::Graph> graphs = graphs_of(spec);
  if (load.features)
    graphs.insert(graphs.begin(),
                  {.role = protocol::Role::kEncoder, .batch_size = series.batch_size});

  CompiledCase compiled{.compile_s = 0};
  for (const protocol::Graph& graph : graphs) {
    request.graph = graph;
    // With the mode, no two cases of a cold run share an encoder, and so lose their compile time.
    Json key{{"request", request},
             {"mode", series.mode},
             {"device", series.device_name},
             {"toolchain", toolchain()}};
    key["request"]["model"] = key_of(request.model);
    const fs::path entry =
        (cold_ ? scratch_ : cache_folder()) / "packages" / digest(dump_json(key));
    std::optional<protocol::Package> package = read_entry(entry);
    if (package) {
      compiled.compile_s.reset();
    } else {
      progress_.stage(fmt::format("building the {} package", series.backend));
      const protocol::Compile::Reply reply = compile(spec, request, entry, key, limit);
      if (compiled.compile_s) *compiled.compile_s += reply.compile_s;
      compiled.peak_device_bytes = std::max(compiled.peak_device_bytes, reply.peak_device_bytes);
      compiled.cache = cold_ ? CompileCache::kCold : CompileCache::kMiss;
      package = read_entry(entry);
    }
    if (!package)
      throw Error("{}: changed right after it was written", manifest_of(entry).string());
    compiled.packages.push_back(*package);
  }
  if (!compiled.compile_s) compiled.peak_device_bytes.reset();
  return compiled;
}

}  // namespace torchgauge
