#pragma once

#include "harness/protocol/messages.hpp"

// The requests that go to the reference's worker, to check a capture or to explain a wrong one.

namespace torchgauge::protocol {

/// What the reference counted in one run, for a model that has no ModelShape.
struct CountedWork {
  double flops = 0;
  double weight_bytes = 0;
  JSON_FIELDS(flops, weight_bytes)
};

/// Scores a capture's prompts and the `tokens` that follow them with no cache. It goes through each
/// row in pieces, and pauses after each but the last. A piece is safetensors with `reference`
/// (computed in the model's dtype), `golden` (in float64) and `anchor`, as [positions, vocabulary].
/// If it followed the `experts`, the last piece has each one's `NAME_margins` for all the rows.
/// Else a model with experts adds `rerouted`.
struct Score {
  static constexpr std::string_view kOperation = "score";
  ModelFiles model;
  Device device = Device::kCpu;
  std::int64_t threads = 0;
  Numerics numerics;
  std::optional<std::string> features;
  std::string capture;
  std::vector<std::int64_t> tokens;    ///< Row after row. None in `forward`.
  std::optional<std::string> experts;  ///< As a capture wrote them.
  /// The anchor is float64, with each linear layer's input and output rounded to so many bits.
  int anchor_bits = 0;
  std::int64_t piece_positions = 0;
  std::string output;
  JSON_FIELDS(model, device, threads, numerics, features, capture, tokens, experts, anchor_bits,
              piece_positions, output)

  struct Reply {
    Numerics numerics;  ///< As they stood afterwards.
    std::optional<CountedWork> work;
    bool paused = false;
    JSON_OPTIONAL_FIELDS(numerics, work, paused)
  };
};

/// Runs a quantised model and its original over the same tokens, both uncompiled.
struct ScoreQuality {
  static constexpr std::string_view kOperation = "score_quality";
  Load load;
  std::string original;  ///< The unquantised checkpoint.
  JSON_FIELDS(load, original)

  struct Reply {
    QuantizedWeights weights;  ///< As counted in the loaded model.
    std::int64_t all_parameters = 0;
    // For each position, unless the model gives no distribution.
    std::vector<double> kl_divergence;
    std::vector<bool> agrees;
    JSON_FIELDS(weights, all_parameters, kl_divergence, agrees)
  };
};

/// Runs a load's task uncompiled, in its dtype and in float64, and measures a capture's tensors
/// against both.
struct ScoreTensors {
  static constexpr std::string_view kOperation = "score_tensors";
  Load load;
  std::string capture;
  std::optional<std::string> experts;  ///< As a capture wrote them.
  JSON_FIELDS(load, capture, experts)

  struct Reply {
    Numerics numerics;
    CountedWork work;
    std::vector<TensorScore> tensors;  ///< In the order in which a step computes them.
    JSON_FIELDS(numerics, work, tensors)
  };
};

/// Writes a part of each module's output in float64, with the error that the load's dtype gives.
struct SampleModules {
  static constexpr std::string_view kOperation = "sample_modules";
  Load load;
  std::string output;
  JSON_FIELDS(load, output)
  using Reply = Json;
};

/// Takes a load's model apart, to find the module and the compiler's stage that are wrong.
struct Diagnose {
  static constexpr std::string_view kOperation = "diagnose";
  Load load;
  std::string module_samples;  ///< As a trusted environment wrote them.
  bool dynamic = false;        ///< Whether a package's sizes are.
  std::string folder;          ///< For the script.
  JSON_FIELDS(load, module_samples, dynamic, folder)

  struct Reply {
    std::optional<std::string> module;
    std::optional<std::string> stage;
    std::optional<std::string> subsystem;
    bool vanishes = false;
    std::optional<std::string> script;
    std::string message;
    JSON_OPTIONAL_FIELDS(module, stage, subsystem, vanishes, script, message)
  };
};

}  // namespace torchgauge::protocol
