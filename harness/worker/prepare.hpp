#pragma once

#include "harness/protocol/messages.hpp"

namespace torchgauge::worker {

protocol::ReadConfig::Reply read_config(const protocol::ReadConfig& request);
protocol::Inspect::Reply inspect(const protocol::Inspect& request);

protocol::ModelShape describe(const protocol::Describe& request);

void write_weights(const protocol::WriteWeights& request);

}  // namespace torchgauge::worker
