#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/protocol/model_shape.hpp"
#include "harness/protocol/training.hpp"
#include "harness/results/result.hpp"

// What the runner says to workers, and what they answer. docs/protocol.md has the
// framing. Each request names its operation and its reply. python/torchgauge/messages.py is
// generated from these definitions, by tests/unit/python_types_test.cpp.

namespace torchgauge::protocol {

/// Version 2 added a worker's `modes`, and a load's `phases`.
inline constexpr int kVersion = 2;

enum class ErrorKind : std::uint8_t { kFailure, kModel, kOutOfMemory, kUnsupported };
constexpr std::array<std::string_view, 4> names_of(ErrorKind) {
  return {"failure", "model", "out_of_memory", "unsupported"};
}

struct ErrorReply {
  ErrorKind kind = ErrorKind::kFailure;
  std::string message;
  JSON_FIELDS(kind, message)
};

struct Gpu {
  Device kind = Device::kCuda;
  std::string name;
  std::string address;  ///< On the PCI bus.
  double memory_bytes = 0;
  JSON_FIELDS(kind, name, address, memory_bytes)
};

/// Also serves to learn that a worker has started.
struct Hello {
  static constexpr std::string_view kOperation = "hello";
  int version = kVersion;
  bool find_gpu = false;
  JSON_FIELDS(version, find_gpu)

  struct Reply {
    std::int64_t default_threads = 0;
    std::vector<Gpu> gpus;
    bool records_graphs = false;
    /// Those that a user's own backend can do.
    std::vector<std::string> modes{"forward", "generate"};
    JSON_OPTIONAL_FIELDS(default_threads, gpus, records_graphs, modes)
  };
};

/// Has a Python worker that has loaded no model start another, which need not import torch again.
/// Its socket and its log come with the reply, as file descriptors.
struct Fork {
  static constexpr std::string_view kOperation = "fork";
  int version = kVersion;
  JSON_FIELDS(version)

  struct Reply {
    std::optional<int> process;  ///< Absent if the worker holds threads or a GPU.
    JSON_OPTIONAL_FIELDS(process)
  };
};

/// Has a worker go on with the request whose reply said `paused`.
template <typename Paused>
struct Resume {
  static constexpr std::string_view kOperation = "resume";
  std::optional<int> core;
  JSON_FIELDS(core)

  using Reply = Paused::Reply;
};

struct ModelFiles {
  Json config;
  std::string config_place;               ///< Where the config came from, for error messages.
  std::optional<std::string> checkpoint;  ///< A folder of safetensors.
  Dtype dtype = Dtype::kFloat32;
  std::optional<std::string> code;  ///< The folder of the model's own code, if the user trusts it.
  std::vector<std::string>
      suite_keys;  ///< Those of `config` that the suite sets, as JSON pointers.
  std::optional<std::string> model_class;  ///< Of transformers, if the suite names one.
  std::optional<Dtype> autocast;           ///< What it is run under.
  /// `FILE.py:FUNCTION`, for a user's own module. It has no config, and its checkpoint has its
  /// inputs too.
  std::optional<std::string> function;
  std::optional<Quantize> quantize;  ///< The checkpoint is then one that `WriteQuantized` wrote.
  std::optional<std::string> attention;
  JSON_FIELDS(config, config_place, checkpoint, dtype, code, suite_keys, model_class, autocast,
              function, quantize, attention)
};

/// An input of a model beside its tokens, as Whisper's `input_features` is.
struct InputShape {
  std::string name;
  std::vector<std::int64_t> shape;  ///< Of one row.
  JSON_FIELDS(name, shape)
};

struct Dimensions {
  std::int64_t vocabulary = 0;
  std::optional<std::int64_t>
      classes;          ///< The logits at a position, if they are not the vocabulary's.
  bool pooled = false;  ///< A whole prompt has one position of logits.
  std::optional<std::int64_t> max_positions;
  std::optional<std::int64_t> start_token;  ///< What every prompt must begin with.
  std::optional<std::int64_t>
      end_token;                   ///< What every prompt must end with, and have nowhere else.
  std::vector<InputShape> inputs;  ///< Those of its encoder, if it has one.
  bool encodes_prompt = false;  ///< The prompt goes to an encoder, and the decoder starts afresh.
  std::optional<std::string> cannot_generate;  ///< Why.
  bool is_recurrent = false;  ///< Some of its layers keep a state in place of keys and values.
  JSON_OPTIONAL_FIELDS(vocabulary, classes, pooled, max_positions, start_token, end_token, inputs,
                       encodes_prompt, cannot_generate, is_recurrent)
};

/// Builds the C++ model from a config, with no weights.
struct ReadConfig {
  static constexpr std::string_view kOperation = "read_config";
  ModelFiles model;
  JSON_FIELDS(model)

  struct Reply {
    std::optional<std::string> obstacle;
    std::vector<std::string> unread_keys;  ///< As JSON pointers.
    JSON_FIELDS(obstacle, unread_keys)
  };
};

/// Asks whether transformers computes the same model without these keys of its config.
struct TryKeys {
  static constexpr std::string_view kOperation = "try_keys";
  ModelFiles model;
  std::vector<std::string> keys;
  JSON_FIELDS(model, keys)

  struct Reply {
    std::optional<std::string> effective_key;  ///< One that changes the model, if any does.
    JSON_FIELDS(effective_key)
  };
};

/// Checks a config, and a checkpoint against it.
struct Inspect {
  static constexpr std::string_view kOperation = "inspect";
  ModelFiles model;
  JSON_FIELDS(model)

  struct Reply {
    Dimensions dimensions;
    bool mappable = false;    ///< The checkpoint can be used in place, in the dtype asked for.
    bool untied = false;      ///< Its head differs from the embedding that the config ties it to.
    bool lacks_head = false;  ///< It is of another class than the one that the suite names.
    JSON_FIELDS(dimensions, mappable, untied, lacks_head)
  };
};

struct Describe {
  static constexpr std::string_view kOperation = "describe";
  ModelFiles model;
  Device device = Device::kCpu;  ///< Decides how quantised weights are packed.
  JSON_FIELDS(model, device)

  using Reply = std::optional<ModelShape>;  ///< Absent for a model that is no causal decoder.
};

/// Writes a mappable checkpoint: the model's own, converted, or random weights if it has none.
struct WriteWeights {
  static constexpr std::string_view kOperation = "write_weights";
  ModelFiles model;
  std::int64_t seed = 0;
  std::string output;
  JSON_FIELDS(model, seed, output)

  using Reply = Json;
};

/// Writes the model's checkpoint with its linear layers quantised, and packed for the device.
struct WriteQuantized {
  static constexpr std::string_view kOperation = "write_quantized";
  ModelFiles model;
  Quantize scheme = Quantize::kNone;
  Device device = Device::kCpu;
  std::int64_t threads = 0;
  Numerics numerics;
  std::string output;
  JSON_FIELDS(model, scheme, device, threads, numerics, output)

  using Reply = Json;
};

/// An input of a package.
struct TensorShape {
  std::string name;
  std::vector<std::int64_t> shape;
  std::string dtype;  ///< As torch names it.
  JSON_FIELDS(name, shape, dtype)
};

/// One that a package was compiled without.
struct Constant {
  std::string name;
  std::vector<std::int64_t> shape;
  std::optional<std::string> weight;  ///< Its name in the checkpoint.
  std::string dtype;
  std::vector<double> values;  ///< If no checkpoint has it.
  JSON_FIELDS(name, shape, weight, dtype, values)
};

/// The source of generated kernels, by the ids that a trace has for them.
using KernelCode = std::map<std::string, std::string>;

/// One call in a regional package. A value's place is among the whole graph's arguments, which the
/// first call's results follow. Each later call's first result replaces the first of those.
struct RegionCall {
  std::string region;
  std::vector<std::size_t> inputs;  ///< By their places.
  JSON_FIELDS(region, inputs)
};

struct Package {
  std::string path;
  std::vector<TensorShape> weights;  ///< The last of the graph's inputs, in order.
  std::vector<CacheShape> cache;
  std::vector<TensorShape> state;  ///< Of the recurrent layers. It follows the cache.
  std::vector<Constant> constants;
  std::vector<double> arena_bytes;         ///< What the program plans for itself.
  std::optional<std::string> code_digest;  ///< Of what the compiler generated, with no paths.
  std::vector<std::string> patches;        ///< The private functions that its compile replaced.
  KernelCode kernel_code;
  std::vector<RegionCall> calls;  ///< None for a whole graph.
  JSON_OPTIONAL_FIELDS(path, weights, cache, state, constants, arena_bytes, code_digest, patches,
                       kernel_code, calls)
};

/// Which sizes `torch.compile` makes symbolic from the start.
enum class Dynamic : std::uint8_t { kAutomatic, kBatch, kAll };
constexpr std::array<std::string_view, 3> names_of(Dynamic) {
  return {"automatic", "batch", "all"};
}

/// The settings of `torch.compile`, beside those of Inductor.
struct DynamoOptions {
  std::string mode = "default";
  Dynamic dynamic = Dynamic::kAutomatic;
  bool fullgraph = false;
  bool compiled_autograd = false;
  bool regional = false;
  JSON_FIELDS(mode, dynamic, fullgraph, compiled_autograd, regional)
};

struct Load {
  static constexpr std::string_view kOperation = "load";
  std::string backend;
  ModelFiles model;
  Dimensions dimensions;
  Device device = Device::kCpu;
  std::int64_t threads = 0;
  Numerics numerics;
  Mode mode = Mode::kForward;
  std::vector<std::vector<std::int64_t>> input_ids;
  std::optional<std::string> features;  ///< Safetensors with `dimensions.inputs`, by name.
  std::int64_t new_tokens = 0;
  std::vector<std::string> phases;  ///< The times that a sample must have beside its latency.
  /// One graph, or one for prefill and one for decode. An encoder's comes before them.
  std::vector<Package> packages;
  std::optional<std::string> compiler;  ///< For `torch.compile`.
  std::string cache_tag;                ///< Joins the keys of Inductor's cache.
  Json inductor_configs = Json::object();
  bool cudagraphs = false;
  DynamoOptions dynamo;
  Training training;
  std::optional<std::string> code_folder;  ///< Where a copy of the generated code is wanted.
  JSON_FIELDS(backend, model, dimensions, device, threads, numerics, mode, input_ids, features,
              new_tokens, phases, packages, compiler, cache_tag, inductor_configs, cudagraphs,
              dynamo, training, code_folder)

  struct Reply {
    std::optional<double> load_s;  ///< Required.
    std::optional<double> device_bytes;
    std::vector<std::string> patches;
    std::vector<std::string> kernels;  ///< The functions that its recurrent layers call.
    JSON_OPTIONAL_FIELDS(load_s, device_bytes, patches, kernels)
  };
};

/// What `torch.compile` has done since the worker started.
struct Tracing {
  std::map<std::string, std::int64_t> counts;  ///< By the names of their metrics.
  std::vector<GraphBreak> break_reasons;
  double compile_s = 0;
  std::map<std::string, double> stage_s;
  std::optional<double> peak_device_bytes;
  bool cache_hit = false;  ///< Inductor's cache had one of the graphs.
  bool symbolic = false;   ///< One of the graphs has a symbolic size.
  JSON_OPTIONAL_FIELDS(counts, break_reasons, compile_s, stage_s, peak_device_bytes, cache_hit,
                       symbolic)
};

/// What shows that runs did the work they were meant to.
struct RunCounters {
  std::vector<std::string> token_digests;  ///< Each different outcome among the runs.
  /// By digest, the most likely token at each step, row after row.
  std::map<std::string, std::vector<std::int64_t>> tokens;
  /// In place of tokens: each run's loss, or the size of its outputs. Absent where that is not
  /// finite.
  std::vector<std::optional<double>> checksums;
  std::int64_t compiled_calls = 0;
  std::int64_t replayed_calls = 0;
  std::int64_t compilations = 0;     ///< Graphs that were compiled or recorded during the runs.
  std::optional<Numerics> numerics;  ///< As they stood after the runs.
  std::optional<Tracing> tracing;
  JSON_OPTIONAL_FIELDS(token_digests, tokens, checksums, compiled_calls, replayed_calls,
                       compilations, numerics, tracing)
};

/// Times the loaded workload. The reply has the mean over the iterations.
struct TakeSample {
  static constexpr std::string_view kOperation = "sample";
  int iterations = 1;
  /// Where the other side's last sample ended. Cores differ in speed, and a process keeps to one.
  std::optional<int> core;
  /// It pauses before the first decode step and after so many each time, with its clock stopped.
  std::optional<std::int64_t> steps_per_turn;
  JSON_FIELDS(iterations, core, steps_per_turn)

  struct Reply {
    double latency_ms = 0;
    PhaseTimes phases;
    std::optional<double> wall_ms;
    std::optional<int> core;
    RunCounters evidence;
    std::vector<double> step_ms;  ///< Of every decode step, run after run.
    bool paused = false;          ///< Only `core` is then set.
    JSON_OPTIONAL_FIELDS(latency_ms, phases, wall_ms, core, evidence, step_ms, paused)
  };
};

/// Runs the workload untimed, and writes its inputs and its task's outputs as safetensors.
struct Capture {
  static constexpr std::string_view kOperation = "capture";
  std::string output;
  /// Where a worker that knows them writes `experts` [batch, positions, picks]: every index that
  /// the model's routers chose, one router after another.
  std::optional<std::string> experts;
  JSON_FIELDS(output, experts)

  using Reply = RunCounters;
};

/// Resets the peaks, runs the workload, and reads them.
struct MeasureMemory {
  static constexpr std::string_view kOperation = "memory";
  int iterations = 1;
  bool stages = false;  ///< Asks for the two footprints of one run instead.
  JSON_FIELDS(iterations, stages)

  struct Reply {
    std::optional<double> peak_host_bytes;
    std::optional<double> peak_device_bytes;
    std::optional<double> peak_reserved_bytes;
    std::optional<double> peak_card_bytes;
    std::optional<Footprint> after_prefill;
    std::optional<Footprint> after_decode;
    JSON_OPTIONAL_FIELDS(peak_host_bytes, peak_device_bytes, peak_reserved_bytes, peak_card_bytes,
                         after_prefill, after_decode)
  };
};

struct MeasureLimits {
  static constexpr std::string_view kOperation = "limits";
  Device device = Device::kCpu;
  std::int64_t threads = 0;
  Dtype dtype = Dtype::kFloat32;
  Numerics numerics;
  JSON_FIELDS(device, threads, dtype, numerics)

  using Reply = Limits;
};

/// Runs the workload under a profiler, and writes a Chrome trace.
struct Profile {
  static constexpr std::string_view kOperation = "profile";
  std::string output;
  /// A trace grows by megabytes with each token, and the later ones show nothing new.
  std::int64_t max_new_tokens = 8;
  int iterations = 1;
  std::optional<int> core;
  /// If not, the trace is for a table of operators, which needs no shapes and may need the code.
  bool with_shapes = true;
  bool with_code = false;
  JSON_FIELDS(output, max_new_tokens, iterations, core, with_shapes, with_code)

  struct Reply {
    KernelCode kernel_code;
    JSON_OPTIONAL_FIELDS(kernel_code)
  };
};

}  // namespace torchgauge::protocol
