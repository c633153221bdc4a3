#pragma once

#include "harness/cli/case_flags.hpp"
#include "harness/pytorch_compat/output_files.hpp"
#include "harness/suite/shards.hpp"

namespace torchgauge::cli {

/// The flags of PyTorch's harness that `run` takes. docs/pytorch.md maps them.
class PytorchFlags {
 public:
  /// After the case flags, with which some of these conflict.
  void declare(CLI::App& app);

  /// Spells them as case flags.
  void translate(CaseFlags& cases) const;
  /// What they say that case flags cannot.
  void adjust(std::vector<Case>& cases) const;

  [[nodiscard]] std::optional<ShardChoice> partition() const;
  /// The files to write for these cases, if any were asked for.
  [[nodiscard]] std::optional<OutputFiles> output(const std::vector<Series>& cases) const;

 private:
  void translate_inference_mode(CaseFlags& cases) const;
  void translate_compiler(CaseFlags& cases) const;
  void translate_device_index(CaseFlags& cases) const;

  std::optional<PytorchKind> kind_;
  std::string only_;
  std::string inference_mode_;
  std::string prompt_length_;
  std::string decode_length_;
  std::map<std::string_view, std::string> chosen_;  ///< Values of case flags, by key.
  std::string device_index_;
  std::vector<std::string> inductor_configs_;
  bool inference_ = false;
  bool training_ = false;
  bool exports_ = false;
  bool retain_output_ = false;
  bool disable_output_ = false;
  bool warm_start_ = false;
  bool disable_cudagraphs_ = false;
  std::string output_;
  std::string output_directory_;
  std::int64_t total_partitions_ = 0;
  std::int64_t partition_id_ = 0;
};

}  // namespace torchgauge::cli
