#include "harness/compile/compile_variables.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "harness/base/digest.hpp"
#include "harness/base/json.hpp"
#include "harness/base/system.hpp"
#include "harness/cache/cache_hold.hpp"

namespace torchgauge {
namespace {

/// What compiled code reads, which cannot be searched as Python's source is.
constexpr std::array kReadByLibraries{
    "TORCH*",       "PYTORCH*",   "AOT*",          "ATEN_*",    "TRITON_*",
    "XLA_*",        "JAX_*",      "CUBLAS*",       "CUDNN_*",   "NVIDIA_TF32_OVERRIDE",
    "NVCC_*",       "MIOPEN_*",   "HIPBLASLT_*",   "ROCBLAS_*", "MKL_*",
    "DNNL_*",       "ONEDNN_*",   "CXX",           "CPATH",     "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH", "LD_PRELOAD", "PYTHONOPTIMIZE"};

/// These say who runs the compile and where its files are. What they lead to is keyed by content.
constexpr std::array kPlaces{"TORCHGAUGE_*", "*_CACHE_DIR", "*_VISIBLE_DEVICES",
                             "*_TOKEN",      "*_PROXY",     "HF_*",
                             "XDG_*",        "SLURM*",      "GITHUB_*",
                             "PYTEST_*",     "CONDA_*",     "VIRTUAL_ENV",
                             "PATH",         "PYTHONPATH",  "HOME",
                             "PWD",          "USER",        "USERNAME",
                             "LOGNAME",      "HOSTNAME",    "SHELL",
                             "TERM",         "COLUMNS",     "LINES",
                             "LANG",         "LC_*",        "TMPDIR",
                             "TMP",          "TEMP"};

bool matches_any(const std::string& name, std::span<const char* const> patterns) {
  return std::ranges::any_of(
      patterns, [&](const char* pattern) { return fnmatch(pattern, name.c_str(), 0) == 0; });
}

}  // namespace

std::set<std::string> variables_named_in(std::string_view source) {
  constexpr std::string_view kQuotes = "\"'";
  std::set<std::string> names;
  const auto mentions = [&](std::string_view word) {
    return source.find(word) != std::string_view::npos;
  };
  if (std::ranges::none_of(std::array{"environ", "getenv", "env_", "_env"}, mentions)) return names;
  for (std::size_t open = source.find_first_of(kQuotes); open != std::string_view::npos;
       open = source.find_first_of(kQuotes, open + 1)) {
    const std::size_t close =
        source.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789", open + 1);
    if (close != std::string_view::npos && close > open + 2 && source[close] == source[open])
      names.emplace(source.substr(open + 1, close - open - 1));
  }
  return names;
}

std::set<std::string> variables_named_in(std::span<const fs::path> files, const fs::path& memo) {
  const CacheHold hold(memo);
  if (fs::exists(memo)) {
    const Json saved = Json::parse(MappedFile(memo).text(), nullptr, /*allow_exceptions=*/false);
    if (saved.is_array()) return saved;
  }
  std::set<std::string> names;
  for (const fs::path& file : files) {
    if (file.extension() == ".py") names.merge(variables_named_in(MappedFile(file).text()));
  }
  write_atomically(memo, dump_json(names));
  return names;
}

std::map<std::string, std::string> compile_variables(const std::set<std::string>& named) {
  std::map<std::string, std::string> set;
  for (const auto& [name, value] : environment_variables()) {
    if ((named.contains(name) || matches_any(name, kReadByLibraries)) &&
        !matches_any(name, kPlaces))
      set[name] = digest(value);
  }
  return set;
}

}  // namespace torchgauge
