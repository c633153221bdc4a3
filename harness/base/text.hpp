#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace torchgauge {

std::string_view trim(std::string_view text);
std::string lower_case(std::string_view text);
/// In lower case, with underscores for spaces and dashes.
std::string as_key(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);

/// The whole of `text` as a finite number, whatever the locale.
std::optional<std::int64_t> parse_integer(std::string_view text);
std::optional<double> parse_number(std::string_view text);

/// The choice that `word` is most likely a slip for.
std::optional<std::string_view> nearest(std::string_view word,
                                        const std::vector<std::string_view>& choices);

/// The end of an error about `word`: `did you mean "x"?`, or else the list of choices.
std::string suggest(std::string_view word, const std::vector<std::string_view>& choices);

/// One word for a POSIX shell.
std::string shell_quote(std::string_view word);

/// The words of a line that `shell_quote` wrote. Nothing in it is expanded.
std::vector<std::string> shell_words(std::string_view line);

/// One line, with no control character for a terminal to act on.
std::string printable(std::string_view text);

/// Such as "1.50 GiB".
std::string format_bytes(double bytes);
/// As in "40 s", "12 min" or "2.5 h".
std::string format_duration(double seconds);
/// With a dash for what was not measured.
std::string format_bytes_or_dash(std::optional<double> bytes);

}  // namespace torchgauge
