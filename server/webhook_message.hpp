#pragma once

#include "harness/history/news.hpp"
#include "server/api.hpp"

namespace torchgauge::server {

/// The JSON that a webhook posts, with secrets masked. docs/nightly.md describes it.
std::string webhook_message(const std::string& branch, const News& news, const View& view);

}  // namespace torchgauge::server
