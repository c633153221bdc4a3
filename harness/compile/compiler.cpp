#include "harness/compile/compiler.hpp"

#include "harness/compile/artifacts.hpp"
#include "harness/environment/hardware.hpp"
#include "harness/model_files/model_library.hpp"

namespace torchgauge {
namespace {

using protocol::Role;

using NamedGraphs = std::vector<std::pair<std::string, protocol::Graph>>;

/// transformers' scans loop over the prompt in Python, and a single token takes other code.
NamedGraphs recurrent_graphs(const Case& spec) {
  const Series& series = spec.series;
  const Work work(series);
  protocol::Graph prompt{.batch_size = series.batch_size, .tokens = series.prompt_tokens};
  if (!work.task.uses_kv_cache) return {{"forward", prompt}};
  if (spec.kind().target != Target::kAoti)
    throw CaseFailure(
        Status::kSkipped,
        fmt::format("{} runs a model with recurrent layers in forward alone", series.backend));
  prompt.role = Role::kStep;
  if (spec.compile.shapes == Shapes::kStatic) prompt.capacity = work.cache_positions;
  if (work.decode_steps == 0) return {{"prefill", prompt}};
  protocol::Graph decode = prompt;
  decode.tokens = 1;
  decode.continues = true;
  return {{"prefill", prompt}, {"decode", decode}};
}

NamedGraphs decoder_graphs(const Case& spec) {
  const Series& series = spec.series;
  const Work work(series);
  const bool cached = work.task.uses_kv_cache;
  const std::string whole = cached ? "step" : "forward";
  protocol::Graph graph{.role = cached ? Role::kStep : Role::kForward,
                        .batch_size = series.batch_size};
  if (spec.kind().target == Target::kAoti && spec.compile.shapes == Shapes::kDynamic)
    return {{whole, graph}};
  graph.tokens = series.prompt_tokens;
  if (!cached) return {{whole, graph}};
  graph.capacity = work.cache_positions;
  if (work.decode_steps == 0 || series.prompt_tokens == 1) return {{whole, graph}};
  // Two programs of these would each hold the weights.
  if (spec.kind().holds_weights) {
    graph.max_tokens = std::exchange(graph.tokens, std::nullopt);
    return {{whole, graph}};
  }
  protocol::Graph decode = graph;
  decode.tokens = 1;
  return {{"prefill", graph}, {"decode", decode}};
}

Command compile_command(const Installation& installation, const Case& spec,
                        const protocol::Compile& request, bool cold) {
  if (request.target == Target::kAoti && request.device != Device::kCpu && !installation.toolkit())
    throw Error("{}", no_toolkit_message(request.device));
  Command command = on_device_of(spec, installation.tool("compile"));
  if (cold) command.environment.merge(empty_caches(fs::path(request.output).parent_path()));
  return command;
}

}  // namespace

bool compiles_with_weights(const Case& spec) {
  if (spec.kind().target != Target::kAoti) return spec.kind().holds_weights;
  return spec.compile.weights_as == WeightsAs::kConstants && !spec.compile.offload_to_cpu;
}

std::vector<GraphJob> graph_jobs(const Case& spec, const protocol::ModelFiles& model,
                                 const protocol::Dimensions& dimensions) {
  const Series& series = spec.series;
  if (dimensions.encodes_prompt && task_of(series.mode).uses_kv_cache)
    throw CaseFailure(
        Status::kSkipped,
        fmt::format("{} exports a text encoder-decoder for forward alone", series.backend));
  const CompileOptions options = spec.own_options();
  if (options.offload_to_cpu && options.freezing)
    throw CaseFailure(Status::kFailToRun,
                      "freezing folds the weights on the device, so offload_to_cpu cannot keep "
                      "them off it; drop one");
  if (options.regional && (dimensions.encodes_prompt || !dimensions.inputs.empty()))
    throw CaseFailure(Status::kSkipped,
                      fmt::format("{} has no regional encoder-decoder", series.backend));
  protocol::Compile request{.target = spec.kind().target,
                            .model = with_changes(model, spec),
                            .device = series.device,
                            .threads = series.threads,
                            .numerics = spec.numerics,
                            .inductor_configs = options.inductor_settings(),
                            .offload_to_cpu = options.offload_to_cpu,
                            .regional = options.regional};
  if (!compiles_with_weights(spec)) request.model.checkpoint.reset();

  NamedGraphs graphs = dimensions.is_recurrent ? recurrent_graphs(spec) : decoder_graphs(spec);
  if (!dimensions.inputs.empty())
    graphs.insert(graphs.begin(),
                  {"encoder", {.role = Role::kEncoder, .batch_size = series.batch_size}});
  std::vector<GraphJob> jobs;
  for (const auto& [name, graph] : graphs) {
    request.graph = graph;
    jobs.push_back({.name = name, .request = request});
  }
  return jobs;
}

std::map<std::string, std::string> empty_caches(const fs::path& folder) {
  fs::create_directories(folder);
  return {{"TORCHINDUCTOR_CACHE_DIR", folder / "inductor"},
          {"TRITON_CACHE_DIR", folder / "triton"},
          // Inductor keeps its precompiled headers here, whatever its cache folder.
          {"TMPDIR", folder}};
}

Compilation::Compilation(const Installation& installation, const Case& spec,
                         const protocol::Compile& request, bool cold,
                         const std::optional<fs::path>& artifacts, Progress& progress,
                         CompileWatch::StageEnded on_stage_end)
    : tool_(watched(compile_command(installation, spec, request, cold), artifacts), progress),
      watch_(tool_.id(), std::move(on_stage_end)) {
  tool_.post(request);
}

std::optional<CompiledGraph> Compilation::poll(TimeLimit& limit) {
  const auto reply = tool_.poll<protocol::Compile>(limit, &watch_);
  if (!reply) return std::nullopt;
  CompiledGraph compiled{.reply = *reply, .cost = watch_.finish()};
  compiled.cost.compile_s = reply->compile_s;
  compiled.cost.peak_device_bytes = reply->peak_device_bytes;
  return compiled;
}

}  // namespace torchgauge
