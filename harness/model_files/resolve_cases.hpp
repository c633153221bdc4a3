#pragma once

#include "harness/model_files/model_library.hpp"

// Fills in what a suite leaves to this machine and to the models, which completes each series.

namespace torchgauge {

/// Gives the series its threads and the name of its device.
void place(Hardware& hardware, Case& spec);

/// Sets the threads, the device's name, a text prompt's length, and what replaces `eager` where it
/// declines the model. A device or an extra that is not here is an EnvironmentError.
void resolve_cases(ModelLibrary& models, std::vector<Case>& cases);
/// The last two of those alone, which need no device.
void fit_to_model(ModelLibrary& models, Case& spec);
/// The last of those alone, and only for models whose config needs no download.
void fit_backends_offline(ModelLibrary& models, std::vector<Case>& cases);

}  // namespace torchgauge
