#pragma once

#include <span>
#include <string_view>

namespace torchgauge::server {

struct Page {
  std::string_view name;
  std::string_view content;
};

/// The built files of web/, which cmake/Embed.cmake compiles in.
std::span<const Page> pages();

}  // namespace torchgauge::server
