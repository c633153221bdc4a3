#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <utility>

namespace torchgauge {

/// An error whose message says what, where and what next.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

/// A flag or a file is wrong. The program exits 2.
class InputError : public Error {
 public:
  using Error::Error;
};

/// The machine or the installation cannot do the work. The program exits 3.
class EnvironmentError : public Error {
 public:
  using Error::Error;
};

}  // namespace torchgauge
