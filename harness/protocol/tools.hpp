#pragma once

#include "harness/backends/backends.hpp"
#include "harness/protocol/checking.hpp"

// The requests that go to the Python tools, in the workers' framing.

namespace torchgauge::protocol {

/// Finds a Hub model in the cache, or downloads it.
struct Fetch {
  static constexpr std::string_view kOperation = "fetch";
  std::string model;
  std::optional<std::string> revision;
  bool weights = false;
  bool code = false;
  bool offline = false;
  JSON_FIELDS(model, revision, weights, code, offline)

  struct Reply {
    std::string folder;
    std::string revision;
    JSON_FIELDS(folder, revision)
  };
};

struct Tokenizer {
  std::string model;
  std::optional<std::string> revision;
  bool trusted = false;  ///< To run its own code.
  JSON_FIELDS(model, revision, trusted)
};

/// For the fetch tool, which alone has the token.
struct FetchTokenizer {
  static constexpr std::string_view kOperation = "fetch_tokenizer";
  Tokenizer tokenizer;
  JSON_FIELDS(tokenizer)

  using Reply = Fetch::Reply;
};

struct Encode {
  static constexpr std::string_view kOperation = "encode";
  Tokenizer tokenizer;
  std::string text;
  JSON_FIELDS(tokenizer, text)

  struct Reply {
    std::vector<std::int64_t> tokens;
    JSON_FIELDS(tokens)
  };
};

struct Decode {
  static constexpr std::string_view kOperation = "decode";
  Tokenizer tokenizer;
  std::vector<std::int64_t> tokens;
  JSON_FIELDS(tokenizer, tokens)

  struct Reply {
    std::string text;
    JSON_FIELDS(text)
  };
};

enum class Role : std::uint8_t { kForward, kStep, kEncoder };
constexpr std::array<std::string_view, 3> names_of(Role) { return {"forward", "step", "encoder"}; }

/// A size that is absent is dynamic.
struct Graph {
  Role role = Role::kForward;
  std::int64_t batch_size = 0;
  std::optional<std::int64_t> tokens;
  std::optional<std::int64_t> capacity;
  std::optional<std::int64_t> max_tokens;
  bool continues = false;  ///< Recurrent layers start from their state, and not from nothing.
  JSON_FIELDS(role, batch_size, tokens, capacity, max_tokens, continues)
};

/// Exports one graph and compiles it.
struct Compile {
  static constexpr std::string_view kOperation = "compile";
  Target target = Target::kAoti;
  ModelFiles model;  ///< With a checkpoint, the weights are compiled in.
  Device device = Device::kCpu;
  std::int64_t threads = 0;
  Numerics numerics;
  Graph graph;
  Json inductor_configs;
  bool offload_to_cpu = false;
  bool regional = false;
  bool returns_experts = false;  ///< After the logits, what each router chose.
  bool marks_kernels = false;    ///< For the worker's profiler.
  std::string output;
  std::optional<std::string> code_folder;  ///< Where a copy of the generated code is wanted.
  JSON_FIELDS(target, model, device, threads, numerics, graph, inductor_configs, offload_to_cpu,
              regional, returns_experts, marks_kernels, output, code_folder)

  struct Reply {
    std::vector<TensorShape> weights;
    std::vector<CacheShape> cache;
    std::vector<TensorShape> state;
    std::vector<Constant> constants;
    std::vector<double> arena_bytes;
    std::optional<std::string> code_digest;
    std::vector<std::string> patches;
    KernelCode kernel_code;
    std::vector<RegionCall> calls;
    Json arguments;  ///< With `results`, for a manifest.
    Json results;
    double compile_s = 0;
    std::optional<double> peak_device_bytes;
    JSON_OPTIONAL_FIELDS(weights, cache, state, constants, arena_bytes, code_digest, patches,
                         kernel_code, calls, arguments, results, compile_s, peak_device_bytes)
  };
};

struct DiffTexts {
  static constexpr std::string_view kOperation = "diff";
  std::string base;
  std::string head;
  JSON_FIELDS(base, head)

  struct Reply {
    std::optional<std::string> diff;  ///< Unified. Absent for equal texts.
    JSON_FIELDS(diff)
  };
};

struct PlannedWork {
  ModelFiles model;
  bool uses_kv_cache = false;
  std::int64_t batch_size = 0;
  std::int64_t prompt_tokens = 0;
  std::int64_t decode_steps = 0;
  JSON_FIELDS(model, uses_kv_cache, batch_size, prompt_tokens, decode_steps)
};

/// Has transformers count the parameters, and PyTorch the FLOPs.
struct CountWork {
  static constexpr std::string_view kOperation = "count";
  PlannedWork work;
  JSON_FIELDS(work)

  struct Reply {
    std::int64_t parameters = 0;
    double prefill_flops = 0;
    std::optional<double> decode_flops;
    bool all_to_all_cost = false;
    JSON_FIELDS(parameters, prefill_flops, decode_flops, all_to_all_cost)
  };
};

/// What joins so many devices: those of a node, or one of each node.
struct Link {
  std::int64_t devices = 0;
  double bytes_per_s = 0;  ///< Out of one device.
  double latency_us = 0;
  JSON_FIELDS(devices, bytes_per_s, latency_us)
};

/// Divides a model over devices, and has PyTorch price what they exchange.
struct Split {
  static constexpr std::string_view kOperation = "split";
  PlannedWork work;
  std::int64_t degree = 1;
  std::vector<Link> links;  ///< Within a node first. With none, nothing is priced.
  JSON_FIELDS(work, degree, links)

  struct Reply {
    std::optional<std::string> obstacle;
    // What one device is left with.
    std::int64_t parameters_elsewhere = 0;
    double dense_share = 1;
    double expert_share = 1;
    double head_share = 1;
    bool splits_attention = false;
    bool splits_mlp = false;
    std::optional<double> prefill_ms;
    std::optional<double> decode_ms;
    JSON_OPTIONAL_FIELDS(obstacle, parameters_elsewhere, dense_share, expert_share, head_share,
                         splits_attention, splits_mlp, prefill_ms, decode_ms)
  };
};

/// Where packages are installed, without importing them.
struct Locate {
  static constexpr std::string_view kOperation = "locate";
  std::vector<std::string> packages;
  JSON_FIELDS(packages)

  struct Reply {
    std::string executable;
    std::map<std::string, std::string> folders;
    std::map<std::string, std::string> versions;
    std::optional<Device> gpu_kind;      ///< What torch can drive, whether or not one is there.
    std::optional<std::string> toolkit;  ///< The folder of that vendor's.
    /// Those of the vendor's packages, whose libraries torch would load from Python.
    std::vector<std::string> library_folders;
    /// Where each top-level module is that this Python can import, its standard library aside.
    std::map<std::string, std::vector<std::string>> modules;
    /// Those that are no plain installs: start-up hooks, editable installs and `PYTHONPATH`.
    std::vector<std::string> loose_modules;
    std::vector<std::string> start_up_lines;  ///< The code in `.pth` files.
    JSON_FIELDS(executable, folders, versions, gpu_kind, toolkit, library_folders, modules,
                loose_modules, start_up_lines)
  };
};

struct FindModified {
  static constexpr std::string_view kOperation = "modified";
  std::string package;
  std::string memos;  ///< A folder in which to remember what needs no second look.
  JSON_FIELDS(package, memos)

  struct Reply {
    std::vector<std::string> files;
    JSON_FIELDS(files)
  };
};

}  // namespace torchgauge::protocol
