#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include "harness/results/run.hpp"

namespace torchgauge {

/// This machine. Its name is made from hardware facts, because CI host names change every night.
Machine describe_machine();

/// The folders of this process's control groups for a controller, and of those above them.
std::vector<std::filesystem::path> control_groups(const std::string& controller);

/// The host's memory, or a container's or a job's limit where that is lower.
double usable_memory_bytes();

/// The kind of GPU that is in the machine under `root`, whether or not its driver works.
/// `torch_kind` is what torch is built for.
std::optional<Device> installed_gpu(std::optional<Device> torch_kind,
                                    const std::filesystem::path& root = "/");

/// The processor's instruction sets, which decide what code a compiler may generate.
std::string cpu_features();

}  // namespace torchgauge
