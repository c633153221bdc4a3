#include "harness/pytorch_compat/output_files.hpp"

#include <unistd.h>

#include "harness/base/files.hpp"
#include "harness/pytorch_compat/sheet.hpp"

namespace torchgauge {

OutputFiles::OutputFiles(const fs::path& csv, PytorchKind kind, bool appends, bool warm_start)
    : csv_(fs::absolute(csv)), kind_(kind), appends_(appends), warm_start_(warm_start) {
  std::error_code error;
  fs::create_directories(csv_.parent_path(), error);
  if (error || access(csv_.parent_path().c_str(), W_OK) != 0)
    throw InputError("--output: cannot write into {}", csv_.parent_path().string());
  if (csv_ == json() || (fs::exists(csv_) && !fs::is_regular_file(csv_)))
    throw InputError("--output: {} cannot be the CSV; name a file such as results.csv",
                     csv_.string());
  for (const fs::path& file : {csv_, json()}) {
    if (fs::equivalent(file, "/dev/stdout", error))
      throw InputError("--output: {} is also where standard output goes; choose another name",
                       file.string());
  }
  if (appends && fs::exists(csv_) && fs::file_size(csv_) > 0) read_sheet(csv_);
}

void OutputFiles::begin() const {
  if (appends_) return;
  fs::remove(csv_);
  fs::remove(json());
}

fs::path OutputFiles::json() const { return fs::path(csv_).replace_extension(".json"); }

void OutputFiles::write(Run run) const {
  constexpr std::size_t kMaxJsonBytes = 256 << 20;
  // Resuming would add its rows again.
  if (appends_ && run.info.state == RunState::kInterrupted) return;
  for (Result& result : run.results) {
    if (const auto warm = result.metrics.get(kWarmCompileTime); warm && warm_start_)
      result.metrics.set(kCompileTime, *warm);
  }
  const Sheet own = parse_sheet(format_pytorch_csv(run, kind_), csv_.string());
  Sheet all =
      fs::exists(csv_) && fs::file_size(csv_) > 0 ? read_sheet(csv_) : Sheet{.table = own.table};
  all.rows.insert(all.rows.end(), own.rows.begin(), own.rows.end());
  write_sheet(csv_, all.table, all.rows);
  write_atomically(json(), (fs::exists(json()) ? read_text(json(), kMaxJsonBytes) : "") +
                               format_pytorch_records(run, kind_, csv_.string()));
}

}  // namespace torchgauge
