#pragma once

#include <string>
#include <type_traits>
#include <vector>

namespace torchgauge {

/// A C function that returns 0 for success, as GPU vendors' functions do.
template <typename... Parameters>
struct Call {
  const char* name;
};

/// A shared library that is opened at run time, and stays open.
class SharedLibrary {
 public:
  /// What `call` returns for a function that this version of the library lacks.
  static constexpr int kAbsent = -1;

  /// Opens the first of `files` that loads, or throws an EnvironmentError.
  explicit SharedLibrary(const std::vector<std::string>& files);
  /// Everything that the process has loaded already.
  SharedLibrary();

  template <typename... Parameters>
  [[nodiscard]] int call(Call<Parameters...> function,
                         std::type_identity_t<Parameters>... arguments) const {
    auto* const found = reinterpret_cast<int (*)(Parameters...)>(find(function.name));
    return found == nullptr ? kAbsent : found(arguments...);
  }

 private:
  [[nodiscard]] void* find(const char* name) const;

  void* handle_ = nullptr;
};

}  // namespace torchgauge
