#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace torchgauge {

namespace fs = std::filesystem;

/// The text of `errno`.
std::string last_system_error();

/// A whole UTF-8 file without its byte order mark. Any failure is an InputError.
std::string read_text(const fs::path& path, std::size_t max_bytes);

/// Replaces `path` in one step, so that a reader or a crash never meets half a file.
void write_atomically(const fs::path& path, std::string_view content);

/// Text that changes whenever the file does, without reading it.
std::string file_stamp(const fs::path& path);

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(descriptor_, other.descriptor_);
    return *this;
  }
  ~FileDescriptor();

  [[nodiscard]] int get() const { return descriptor_; }

 private:
  int descriptor_;
};

/// Makes the folder, and waits until no other process holds it. It is held until the result goes.
FileDescriptor lock_folder(const fs::path& folder);

class MappedFile {
 public:
  /// Maps a file for reading.
  explicit MappedFile(const fs::path& path);
  /// Creates a file of `size` bytes and maps it for writing. Its blocks are reserved first, because
  /// a full disk would otherwise show as SIGBUS.
  MappedFile(const fs::path& path, std::size_t size);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] std::string_view text() const {
    return {reinterpret_cast<const char*>(bytes_.data()), bytes_.size()};
  }
  /// Returns once what was written is on disk.
  void flush() const;

 private:
  std::span<std::byte> bytes_;
};

/// A new folder inside `parent`, removed with all it holds when this goes.
class TemporaryFolder {
 public:
  explicit TemporaryFolder(const fs::path& parent);
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }

  /// Removes those in `parent` whose process was killed.
  static void remove_abandoned(const fs::path& parent);

 private:
  fs::path path_;
  FileDescriptor lock_;
};

}  // namespace torchgauge
