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

void Progress::expect(Seconds subject, Seconds later) {
  subject_ends_ = since_start_.elapsed() + subject;
  later_ = later;
  if (!on_terminal_ && subject > Seconds(0))
    note(fmt::format("about {} left", format_duration((subject + later).count())));
}

void Progress::now_expect(Seconds subject) {
  if (subject_ends_) subject_ends_ = since_start_.elapsed() + subject;
}

std::optional<Seconds> Progress::left() const {
  if (!subject_ends_) return std::nullopt;
  return later_ + std::max(*subject_ends_ - since_start_.elapsed(), Seconds(1));
}

std::string Progress::bar() const {
  constexpr double kWidth = 10;
  const std::optional<Seconds> rest = left();
  if (!rest) return "";
  const Seconds past = since_start_.elapsed();
  const std::string done(static_cast<std::size_t>(kWidth * past / (past + *rest)), '#');
  return fmt::format("[{:-<10}] {} left  ", done, format_duration(rest->count()));
}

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
    const std::string lead = bar();
    const std::string subject =
        lead + subject_.substr(0, room - std::min(room, lead.size() + what.size() + 2));
    std::cerr << fmt::format("{}{}", kEraseLine, printable(subject + ": " + what).substr(0, room));
    drawn_ = true;
  } else {
    std::cerr << printable(subject_ + ": " + what) + "\n";
  }
  detail_is_new_ = false;
  since_shown_ = {};
}

}  // namespace torchgauge
