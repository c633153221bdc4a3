#include "harness/base/library.hpp"

#include <dlfcn.h>

#include "harness/base/error.hpp"

namespace torchgauge {

Library::Library(const std::vector<std::string>& files) {
  std::string first_error;
  for (const std::string& file : files) {
    handle_ = dlopen(file.c_str(), RTLD_LAZY);
    if (handle_ != nullptr) return;
    if (first_error.empty()) first_error = dlerror();
  }
  throw EnvironmentError("{}", first_error);
}

Library::Library() : handle_(RTLD_DEFAULT) {}

void* Library::find(const char* name) const { return dlsym(handle_, name); }

}  // namespace torchgauge
