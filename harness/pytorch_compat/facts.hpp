#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/results/series.hpp"

namespace torchgauge {

/// What a flag, a file's content or its name says about the rows in it.
struct Facts {
  std::optional<std::string> backend;
  std::optional<std::string> variant;
  std::optional<Mode> mode;
  std::optional<Dtype> dtype;
  std::optional<Device> device;
  std::optional<std::string> device_name;

  std::optional<std::string> run_id;
  std::optional<std::string> started_at;
  std::optional<std::string> commit;
  std::optional<std::string> branch;
  std::optional<std::string> machine;

  /// These, and the other's where these say nothing.
  [[nodiscard]] Facts over(const Facts& other) const;
};

/// From the names that PyTorch's CI and its harness give their files, and a date anywhere in the
/// path.
Facts facts_in_name(const std::filesystem::path& path);

}  // namespace torchgauge
