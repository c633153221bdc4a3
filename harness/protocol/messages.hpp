#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "harness/base/json.hpp"
#include "harness/results/series.hpp"

// What the runner says to workers and tools, and what they answer. docs/architecture.md has the
// framing. Each request names its operation and its reply.

namespace torchgauge::protocol {

enum class ErrorKind : std::uint8_t { kFailure, kModel, kOutOfMemory };
constexpr std::array<std::string_view, 3> names_of(ErrorKind) {
  return {"failure", "model", "out_of_memory"};
}

struct ErrorReply {
  ErrorKind kind = ErrorKind::kFailure;
  std::string message;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(ErrorReply, kind, message)
};

/// Also serves to learn that a worker has started.
struct Hello {
  static constexpr std::string_view kOperation = "hello";
  bool find_gpu = false;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Hello, find_gpu)

  struct Reply {
    std::int64_t default_threads = 0;
    std::optional<std::string> gpu_name;
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Reply, default_threads, gpu_name)
  };
};

struct ModelFiles {
  Json config;
  std::string config_place;               ///< Where the config came from, for error messages.
  std::optional<std::string> checkpoint;  ///< A folder of safetensors.
  Dtype dtype = Dtype::kFloat32;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(ModelFiles, config, config_place, checkpoint, dtype)
};

struct Dimensions {
  std::int64_t vocabulary = 0;
  std::int64_t max_positions = 0;
  std::int64_t layers = 0;
  std::int64_t kv_heads = 0;
  std::int64_t head_dim = 0;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Dimensions, vocabulary, max_positions, layers, kv_heads, head_dim)
};

/// Checks a config, and a checkpoint against it.
struct Inspect {
  static constexpr std::string_view kOperation = "inspect";
  ModelFiles model;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Inspect, model)

  struct Reply {
    Dimensions dimensions;
    bool mappable = false;  ///< The checkpoint can be used in place, in the dtype asked for.
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Reply, dimensions, mappable)
  };
};

/// Writes a mappable checkpoint: the model's own, converted, or random weights if it has none.
struct WriteWeights {
  static constexpr std::string_view kOperation = "write_weights";
  ModelFiles model;
  std::int64_t seed = 0;
  std::string output;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(WriteWeights, model, seed, output)

  using Reply = Json;
};

struct WeightShape {
  std::string name;
  std::vector<std::int64_t> shape;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(WeightShape, name, shape)
};

struct Package {
  std::string path;
  std::vector<WeightShape> weights;  ///< The last of the graph's inputs, in order.
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Package, path, weights)
};

struct Load {
  static constexpr std::string_view kOperation = "load";
  std::string backend;
  ModelFiles model;
  Dimensions dimensions;
  Device device = Device::kCpu;
  std::int64_t threads = 0;
  Mode mode = Mode::kForward;
  std::vector<std::vector<std::int64_t>> input_ids;
  std::int64_t new_tokens = 0;
  /// One graph, or one for prefill and one for decode.
  std::vector<Package> packages;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Load, backend, model, dimensions, device, threads, mode, input_ids,
                                 new_tokens, packages)

  struct Reply {
    double load_s = 0;
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Reply, load_s)
  };
};

/// What shows that runs did the work they were meant to.
struct Evidence {
  std::vector<std::string> token_digests;  ///< Each different outcome among the runs.
  std::int64_t compiled_calls = 0;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Evidence, token_digests, compiled_calls)
};

/// Times the loaded workload. The reply has the mean over the iterations.
struct TakeSample {
  static constexpr std::string_view kOperation = "sample";
  int iterations = 1;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(TakeSample, iterations)

  struct Reply {
    double latency_ms = 0;
    std::optional<double> ttft_ms;
    Evidence evidence;
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Reply, latency_ms, ttft_ms, evidence)
  };
};

/// Runs the workload untimed, and writes `input_ids`, `logits` and `tokens` as safetensors.
struct Capture {
  static constexpr std::string_view kOperation = "capture";
  std::string output;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Capture, output)

  using Reply = Evidence;
};

/// Resets the peaks, runs the workload, and reads them.
struct MeasureMemory {
  static constexpr std::string_view kOperation = "memory";
  int iterations = 1;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(MeasureMemory, iterations)

  struct Reply {
    std::optional<double> peak_host_bytes;
    std::optional<double> peak_device_bytes;
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Reply, peak_host_bytes, peak_device_bytes)
  };
};

/// Scores the tokens of a capture with no cache, and writes `reference` (computed in the model's
/// dtype) and `golden` (in float64) as safetensors.
struct Score {
  static constexpr std::string_view kOperation = "score";
  ModelFiles model;
  Device device = Device::kCpu;
  std::int64_t threads = 0;
  std::string capture;
  std::string output;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Score, model, device, threads, capture, output)

  using Reply = Json;
};

/// To Python: finds a Hub model in the cache, or downloads it.
struct Fetch {
  static constexpr std::string_view kOperation = "fetch";
  std::string model;
  std::optional<std::string> revision;
  bool weights = false;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Fetch, model, revision, weights)

  struct Reply {
    std::string folder;
    std::string revision;
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Reply, folder, revision)
  };
};

/// A size that is absent is dynamic.
struct Graph {
  bool cached = false;
  std::int64_t batch_size = 0;
  std::optional<std::int64_t> tokens;
  std::optional<std::int64_t> capacity;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Graph, cached, batch_size, tokens, capacity)
};

/// To Python: exports one graph and compiles it with AOTInductor.
struct Compile {
  static constexpr std::string_view kOperation = "compile";
  Json config;
  Dtype dtype = Dtype::kFloat32;
  Device device = Device::kCpu;
  std::int64_t threads = 0;
  Graph graph;
  std::string output;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Compile, config, dtype, device, threads, graph, output)

  struct Reply {
    std::vector<WeightShape> weights;
    double compile_s = 0;
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Reply, weights, compile_s)
  };
};

/// To Python: where packages are installed, without importing them.
struct Locate {
  static constexpr std::string_view kOperation = "locate";
  std::vector<std::string> packages;
  NLOHMANN_DEFINE_TYPE_INTRUSIVE(Locate, packages)

  struct Reply {
    std::map<std::string, std::string> folders;
    std::map<std::string, std::string> versions;
    std::optional<Device>
        gpu_kind;  ///< What the torch build can drive, whether or not one is there.
    NLOHMANN_DEFINE_TYPE_INTRUSIVE(Reply, folders, versions, gpu_kind)
  };
};

}  // namespace torchgauge::protocol
