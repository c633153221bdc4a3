#include "harness/process/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <utility>

#include "harness/base/secrets.hpp"
#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

constexpr std::string_view kEraseLine = "\r\033[K";

}  // namespace

Progress::Progress()
    : on_terminal_(isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb") {}

void Progress::stage(std::string text) {
  stage_ = std::move(text);
  detail_.clear();
  in_stage_ = {};
  show();
}

void Progress::detail(std::string_view text) {
  const bool first = detail_.empty();
  detail_ = masked(text);  // Before it is cut to the terminal's width.
  detail_is_new_ = true;
  if (first) show();
  tick();
}

void Progress::note(std::string_view text) {
  std::cerr << fmt::format("{}{}\n", drawn_ ? kEraseLine : "",
                           printable(fmt::format("{}: {}", subject_, text)));
  drawn_ = false;
}

void Progress::relay(std::string_view lines) {
  std::string text(std::exchange(drawn_, false) ? kEraseLine : "");
  for (const std::string& line : split(lines.substr(0, lines.size() - 1), '\n'))
    text += printable(line) + "\n";
  std::cerr << text;
}

void Progress::tick() {
  const Seconds log_period(detail_is_new_ ? 10 : 60);
  if (!stage_.empty() && since_shown_.elapsed() > (on_terminal_ ? Seconds(0.5) : log_period))
    show();
}

void Progress::clear() {
  if (drawn_) std::cerr << kEraseLine;
  drawn_ = false;
  stage_.clear();
}

void Progress::show() {
  std::string what = detail_.empty() ? stage_ : fmt::format("{}: {}", stage_, detail_);
  if (const double seconds = in_stage_.elapsed().count(); seconds >= 1)
    what += fmt::format(" ({:.0f} s)", seconds);
  if (on_terminal_) {
    // A line that wrapped could not be erased. The subject gives way first.
    const std::size_t room = terminal_columns(STDERR_FILENO).value_or(80) - 1;
    const std::string subject = subject_.substr(0, room - std::min(room, what.size() + 2));
    std::cerr << fmt::format("{}{}", kEraseLine, printable(subject + ": " + what).substr(0, room));
    drawn_ = true;
  } else {
    std::cerr << printable(subject_ + ": " + what) + "\n";
  }
  detail_is_new_ = false;
  since_shown_ = {};
}

}  // namespace torchgauge
