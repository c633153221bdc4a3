#include "harness/environment/turns.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <functional>
#include <thread>

#include "harness/process/interrupt.hpp"

namespace torchgauge {
namespace {

// A lock file has two bytes for each core. A run holds the second while it uses the core, and the
// first while it waits for that, so that the present user cannot come straight back.
constexpr off_t kQueueBytes = 0;
constexpr off_t kUseBytes = CPU_SETSIZE;

/// Every user's runs open the same one, and nothing is ever written to it.
FileDescriptor open_lock_file(const fs::path& file) {
  constexpr int kFlags = O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC;
  constexpr mode_t kForAll = 0666;
  FileDescriptor made(open(file.c_str(), kFlags | O_CREAT | O_EXCL, kForAll));
  if (made.get() < 0) return FileDescriptor(open(file.c_str(), kFlags));
  fchmod(made.get(), kForAll);
  return made;
}

bool is_stopped(pid_t process) {
  return proc_field(fmt::format("/proc/{}/status", process), "State").value_or("").starts_with('T');
}

/// A holder that is suspended times nothing, and is not waited for.
void lock_byte(int file, off_t byte, short kind, const std::function<void(pid_t)>& on_wait) {
  using namespace std::chrono_literals;
  const struct flock wanted{.l_type = kind, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1};
  while (fcntl(file, F_SETLK, &wanted) != 0) {
    struct flock holder = wanted;
    if ((errno != EAGAIN && errno != EACCES) || fcntl(file, F_GETLK, &holder) != 0) return;
    if (holder.l_type == F_UNLCK) continue;
    if (is_stopped(holder.l_pid)) return;
    on_wait(holder.l_pid);
    std::this_thread::sleep_for(50ms);
    throw_if_interrupted();
  }
}

}  // namespace

Turn::Turn(const std::set<std::string>& gpus, Use cores, Progress& progress) {
  // All runs claim in this order, so no two wait for each other.
  for (const std::string& address : gpus) claim("gpu-" + address, {0}, true, progress);
  claim("cpu", allowed_cores(), cores == Use::kTiming, progress);
}

void Turn::claim(const std::string& device, const std::vector<int>& units, bool alone,
                 Progress& progress) {
  const fs::path folder = environment_variable("TORCHGAUGE_LOCKS").value_or("/tmp");
  const fs::path path = folder / fmt::format("torchgauge-{}.lock", device);
  const int file = locks_.emplace_back(open_lock_file(path)).get();
  if (file < 0) {
    static bool has_said = false;
    if (!std::exchange(has_said, true)) {
      progress.note(
          fmt::format("warning: {}: {}, so this run does not take turns with others; name a folder "
                      "that all can write in TORCHGAUGE_LOCKS",
                      path.string(), last_system_error()));
    }
    return;
  }
  bool has_waited = false;
  const auto on_wait = [&](pid_t holder) {
    if (!std::exchange(has_waited, true))
      progress.stage(fmt::format("waiting for another run, process {}, to leave the {}", holder,
                                 device.starts_with("gpu") ? "GPU" : "CPU"));
    progress.tick();
  };
  for (const int unit : units) lock_byte(file, kQueueBytes + unit, F_WRLCK, on_wait);
  for (const int unit : units)
    lock_byte(file, kUseBytes + unit, alone ? F_WRLCK : F_RDLCK, on_wait);
  const struct flock queue{
      .l_type = F_UNLCK, .l_whence = SEEK_SET, .l_start = kQueueBytes, .l_len = kUseBytes};
  fcntl(file, F_SETLK, &queue);
}

}  // namespace torchgauge
