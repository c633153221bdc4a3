#include "harness/base/secrets.hpp"

#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <fstream>
#include <iomanip>
#include <iostream>
#include <mutex>
#include <vector>

#include "harness/base/system.hpp"
#include "harness/base/text.hpp"

namespace torchgauge {
namespace {

constexpr std::string_view kMask = "***";
constexpr std::size_t kNowhere = std::string_view::npos;
/// So many characters of a token are in no text by chance.
constexpr std::size_t kLongToken = 16;
/// Masking a token of fewer would only garble the text.
constexpr std::size_t kShortToken = 6;

/// The start and the end of each secret in a text. They may overlap.
using Secrets = std::vector<std::pair<std::size_t, std::size_t>>;

bool is_alnum(unsigned char c) { return std::isalnum(c) != 0; }
bool is_word_character(char c) { return is_alnum(c) || c == '_'; }

/// What ends a secret of unknown length, whether in prose, JSON or HTML.
bool ends_secret(unsigned char c) {
  return c <= ' ' || c == '"' || c == '`' || c == '\\' || c == '<' || c == '>';
}

std::size_t end_of_run(std::string_view text, std::size_t start, const auto& belongs) {
  return std::find_if_not(text.begin() + start, text.end(), belongs) - text.begin();
}

bool holds_token(std::string_view variable) {
  return variable == kServerTokenVariable || variable == kReadTokenVariable ||
         holds_hub_token(variable);
}

std::filesystem::path login_token_file() {
  if (const auto file = environment_variable("HF_TOKEN_PATH")) return *file;
  const std::string cache = environment_variable("XDG_CACHE_HOME")
                                .value_or(environment_variable("HOME").value_or("") + "/.cache");
  return environment_variable("HF_HOME").value_or(cache + "/huggingface") + "/token";
}

class KnownTokens {
 public:
  KnownTokens() {
    for (const auto& [name, value] : environment_variables()) {
      if (holds_token(name)) add(value);
    }
    add_file(login_token_file());
    add_file(environment_variable(kServerTokenFileVariable).value_or(""));
  }

  void add(std::string_view token) {
    const std::scoped_lock lock(mutex_);
    tokens_.emplace_back(trim(token));
  }

  std::vector<std::string> all() {
    const std::scoped_lock lock(mutex_);
    return tokens_;
  }

 private:
  void add_file(const std::filesystem::path& path) {
    std::error_code absent;
    // A pipe could be read only once.
    if (!std::filesystem::is_regular_file(path, absent)) return;
    std::ifstream file(path);
    if (std::string token; file >> std::setw(4096) >> token) add(token);
  }

  std::mutex mutex_;
  std::vector<std::string> tokens_;
};

KnownTokens& known_tokens() {
  static KnownTokens tokens;
  return tokens;
}

/// A long token is known by its start, since a message may have been cut off. A short one counts
/// only as a word of its own.
void find_token(std::string_view text, std::string_view token, Secrets& found) {
  const std::string_view head = token.substr(0, kLongToken);
  for (std::size_t at = text.find(head); at != kNowhere; at = text.find(head, at + 1)) {
    const std::size_t end =
        at + (std::ranges::mismatch(token, text.substr(at)).in1 - token.begin());
    const bool is_in_a_word =
        (at > 0 && is_alnum(text[at - 1])) || (end < text.size() && is_alnum(text[end]));
    if (token.size() >= kLongToken || !is_in_a_word) found.emplace_back(at, end);
  }
}

/// The Hub's are "hf_" and 34 letters in both cases, where a name may be "hf_" and a digest.
void find_hub_tokens(std::string_view text, Secrets& found) {
  constexpr std::string_view kPrefix = "hf_";
  for (std::size_t at = text.find(kPrefix); at != kNowhere; at = text.find(kPrefix, at + 1)) {
    const std::size_t start = at + kPrefix.size();
    const std::string_view rest = text.substr(start, end_of_run(text, start, is_alnum) - start);
    if (rest.size() >= 34 && lower_case(rest) != rest) found.emplace_back(at, start + rest.size());
  }
}

/// As in `--export=ALL,HF_TOKEN=...`.
void find_assignments(std::string_view text, Secrets& found) {
  constexpr std::string_view kTail = "TOKEN=";
  const auto is_in_value = [](char c) { return !ends_secret(c) && c != ',' && c != '\''; };
  for (std::size_t at = text.find(kTail), end = 0; at != kNowhere; at = text.find(kTail, end)) {
    const std::size_t start = at + kTail.size();
    std::size_t name = at;
    while (name > 0 && is_word_character(text[name - 1])) --name;
    const bool is_secret = holds_token(text.substr(name, start - 1 - name));
    end = is_secret ? end_of_run(text, start, is_in_value) : start;
    if (end > start) found.emplace_back(start, end);
  }
}

/// The secret in what follows a URL's "://", or nothing. Passwords are often left unescaped, so
/// they may hold a slash or an @.
std::string_view password_in(std::string_view url, bool is_http) {
  const std::size_t user_end = url.find_first_of(":/?#[");
  if (user_end != kNowhere && url[user_end] == ':') {
    const std::string_view rest = url.substr(user_end + 1);
    const std::size_t digits = rest.find_first_not_of("0123456789");
    const bool is_port =
        digits == kNowhere || (digits > 0 && (rest[digits] == '/' || rest[digits] == ','));
    const std::size_t path = rest.find('/', rest.find('@'));
    const std::size_t end = rest.substr(0, path).rfind('@');
    if (!is_port && end != kNowhere && url.substr(0, user_end).find(',') == kNowhere)
      return rest.substr(0, end);
  }
  // Over HTTP, a user with no password is a token.
  const std::size_t end = end_of_run(
      url, 0, [](char c) { return is_word_character(c) || c == '-' || c == '.' || c == '%'; });
  return is_http && url.substr(end).starts_with('@') ? url.substr(0, end) : std::string_view();
}

void find_passwords(std::string_view text, Secrets& found) {
  constexpr std::string_view kSlashes = "://";
  for (std::size_t at = text.find(kSlashes); at != kNowhere;) {
    const std::size_t start = at + kSlashes.size();
    const std::string_view scheme = text.substr(0, at);
    at = text.find(kSlashes, start);
    const std::size_t end =
        end_of_run(text.substr(0, at), start, [](char c) { return !ends_secret(c); });
    const std::string_view password = password_in(
        text.substr(start, end - start), scheme.ends_with("http") || scheme.ends_with("https"));
    if (!password.empty())
      found.emplace_back(password.begin() - text.begin(), password.end() - text.begin());
  }
}

std::string with_masks(std::string_view text, std::size_t shortest_token) {
  Secrets found;
  for (const std::string& token : known_tokens().all()) {
    if (token.size() >= shortest_token) find_token(text, token, found);
  }
  find_hub_tokens(text, found);
  find_assignments(text, found);
  find_passwords(text, found);
  std::ranges::sort(found);
  std::string result;
  std::size_t done = 0;
  for (const auto& [start, end] : found) {
    if (start >= done) result.append(text.substr(done, start - done)).append(kMask);
    done = std::max(done, end);
  }
  return result.append(text.substr(done));
}

/// Masks each piece that is written. It keeps nothing back, so threads may share it.
class MaskingBuffer : public std::streambuf {
 public:
  explicit MaskingBuffer(std::ostream& stream) : stream_(stream), next_(stream.rdbuf(this)) {}
  MaskingBuffer(const MaskingBuffer&) = delete;
  MaskingBuffer& operator=(const MaskingBuffer&) = delete;
  ~MaskingBuffer() override { stream_.rdbuf(next_); }

 protected:
  std::streamsize xsputn(const char* data, std::streamsize size) override {
    const std::string text = masked({data, static_cast<std::size_t>(size)});
    return next_->sputn(text.data(), std::ssize(text)) == std::ssize(text) ? size : 0;
  }
  int_type overflow(int_type c) override {
    return c == traits_type::eof() ? 0 : next_->sputc(traits_type::to_char_type(c));
  }
  int sync() override { return next_->pubsync(); }

 private:
  std::ostream& stream_;
  std::streambuf* next_;
};

}  // namespace

bool holds_hub_token(std::string_view variable) {
  return (variable.starts_with("HF_") || variable.starts_with("HUGGING")) &&
         variable.ends_with("_TOKEN") && variable != "HF_HUB_DISABLE_IMPLICIT_TOKEN";
}

void remember_token(std::string_view token) { known_tokens().add(token); }

std::string masked(std::string_view text) { return with_masks(text, kShortToken); }

std::string masked_document(std::string_view text) { return with_masks(text, kLongToken); }

void mask_standard_error() {
  known_tokens();  // Made first, so that it outlasts the buffer.
  // NOLINTNEXTLINE(misc-const-correctness): the stream writes to it.
  static MaskingBuffer buffer(std::cerr);
}

}  // namespace torchgauge
