#pragma once

#include "harness/store/store.hpp"

namespace torchgauge {

/// Finds the run that a user means: by its id, `latest`, a branch or a commit, each with an
/// optional `~N` for so many runs earlier on the same branch that share a series with it.
class RunNames {
 public:
  /// Which runs a branch's or a commit's name prefers. Only `--resume` looks for the unfinished.
  enum class Among : std::uint8_t { kFinished, kAll };

  explicit RunNames(Store& store, Among among = Among::kFinished) : store_(store), among_(among) {}

  /// Where the name fits several runs it means the newest. With `other`, which it is to be compared
  /// with, that run itself comes last and those of its machine first. Throws NotFound.
  std::string id_of(const std::string& name, const RunInfo* other = nullptr);
  Run load(const std::string& name) { return store_.find_run(id_of(name)).value_or(Run{}); }

  /// The unfinished runs that would have been meant by the branches' names so far.
  [[nodiscard]] const std::vector<std::string>& passed_over() const { return passed_over_; }

 private:
  /// With no more of its info than the id, the start, the commit and the machine's name.
  struct Listed {
    RunSummary summary;
    bool left_behind = false;
  };

  /// In the order of their commits, and without the misdated.
  std::vector<Listed> runs_of(const std::string& branch);
  std::optional<std::string> find_latest();
  /// `ids` has the most wanted first.
  std::optional<std::string> first_finished(std::span<const std::string> ids);
  std::optional<std::string> find_tip(const std::string& branch, const RunInfo* other);
  std::optional<std::string> find_commit(const std::string& name);
  std::optional<std::string> find_at_commit(const std::string& commit, const RunInfo* other);
  std::optional<std::string> find_earlier(const std::string& id, std::int64_t steps);
  std::optional<std::string> find_id(const std::string& name, const RunInfo* other);

  Store& store_;
  Among among_;
  std::vector<std::string> passed_over_;
};

}  // namespace torchgauge
