#include "harness/base/library.hpp"

#include <dlfcn.h>

#include "harness/base/error.hpp"

namespace torchgauge {

SharedLibrary::SharedLibrary(const std::vector<std::string>& files) {
  std::string first_error;
  for (const std::string& file : files) {
    handle_ = dlopen(file.c_str(), RTLD_LAZY);
    if (handle_ != nullptr) return;
    if (first_error.empty()) first_error = dlerror();
  }
  throw EnvironmentError("{}", first_error);
}

SharedLibrary::SharedLibrary() : handle_(RTLD_DEFAULT) {}

void* SharedLibrary::find(const char* name) const { return dlsym(handle_, name); }

}  // namespace torchgauge
