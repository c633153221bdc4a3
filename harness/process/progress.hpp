#pragma once

#include <optional>
#include <string>

#include "harness/base/system.hpp"

namespace torchgauge {

/// Says on standard error what is going on. A terminal gets one line that is redrawn. A log gets a
/// line for each stage, and its details now and then.
class Progress {
 public:
  Progress();
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear(); }

  [[nodiscard]] bool on_terminal() const { return on_terminal_; }

  /// What every line starts with, such as "[2/4] forward".
  void subject(std::string text) { subject_ = std::move(text); }
  /// How long the subject that now begins is expected to take, and all those after it.
  void expect(Seconds subject, Seconds later);
  /// What is left of the subject, now that more is known.
  void now_expect(Seconds subject);
  void stage(std::string text);
  void detail(std::string_view text);
  /// A line that stays.
  void note(std::string_view text);
  /// A child's own lines, with no subject before them.
  void relay(std::string_view lines);
  /// Keeps the elapsed time moving.
  void tick();
  /// Takes the line off the terminal, to let something else be printed.
  void clear();

 private:
  void show();
  [[nodiscard]] std::optional<Seconds> left() const;
  /// Such as "[###-------] 4 min left".
  [[nodiscard]] std::string bar() const;

  bool on_terminal_;
  bool drawn_ = false;
  bool detail_is_new_ = false;
  std::string subject_ = "planning";
  std::string stage_;
  std::string detail_;
  Stopwatch since_start_;
  std::optional<Seconds> subject_ends_;  ///< By that clock.
  Seconds later_{};
  Stopwatch in_stage_;
  Stopwatch since_shown_;
};

}  // namespace torchgauge
