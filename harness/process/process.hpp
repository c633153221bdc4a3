#pragma once

#include <sys/types.h>

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "harness/base/files.hpp"
#include "harness/base/system.hpp"

namespace torchgauge {

struct Command {
  std::vector<std::string> arguments;
  std::map<std::string, std::string> environment;  ///< On top of this process's own.
  /// No other child gets the Hub's token, and none gets the server's.
  bool gets_hub_token = false;
  bool forks = false;                   ///< It answers `fork`.
  bool shows_log = false;               ///< Its log goes to this process's standard error.
  std::optional<std::string> log_file;  ///< Where its log is appended.
  bool operator==(const Command&) const = default;
};

/// A child that is spoken to in lines. It and all its descendants end with this object, or with
/// this process, however that dies. The child also dies with the thread that started it.
class Process {
 public:
  struct Exit {
    int signal = 0;
    int code = 0;
  };

  explicit Process(const Command& command);
  /// A fork of `parent`, which has passed on its socket and its log, and left it to this process.
  Process(Process& parent, pid_t fork);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  /// Queues a line. What does not go out at once goes while `read_line` waits.
  void write_line(const std::string& line);
  /// The next line, unless none comes within `patience`.
  std::optional<std::string> read_line(Seconds patience);

  /// Returns once every thread has stopped.
  void suspend() const;
  void resume() const;
  /// Ends the child's input, and waits a little for it to tidy up and leave.
  void close(Seconds patience);

  /// Its own, and that of its process group.
  [[nodiscard]] pid_t id() const { return pid_; }
  [[nodiscard]] std::optional<Exit> exit() const;
  /// The end of what it wrote to standard error, with secrets masked.
  [[nodiscard]] std::string log_tail() const;
  /// The whole lines that it has written there since the last call, masked too.
  std::string take_log();

 private:
  void send_pending();
  /// False if nothing more will come.
  bool receive();

  pid_t pid_ = -1;
  FileDescriptor socket_;
  FileDescriptor log_;
  off_t log_taken_ = 0;
  std::string outgoing_;
  std::string incoming_;
  std::array<FileDescriptor, 2> passed_;
};

}  // namespace torchgauge
