#pragma once

#include <sys/types.h>

// Ends all that a child has started, even what has left its process group, as Ninja's compilers and
// daemons do. Each child takes a mark, which its descendants inherit.

namespace torchgauge {

/// Starts, once, the process that kills every child's descendants when this process has gone,
/// however it went. Call it before `fork`.
void start_watchdog();

/// Before the child can start others. It may call this itself, between `fork` and `exec`.
void mark_as_child(pid_t child);

/// While one lives, a descendant whose parent ends becomes a child of this process.
class Adoption {
 public:
  Adoption();
  Adoption(const Adoption&) = delete;
  Adoption& operator=(const Adoption&) = delete;
  ~Adoption();
};

/// Tells the watchdog of a child that leads a process group.
void watch_child(pid_t child);

/// Kills the child too. It must not have been reaped, or its id may be another process's.
void kill_descendants(pid_t child);

}  // namespace torchgauge
