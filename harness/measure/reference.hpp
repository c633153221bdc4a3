#pragma once

#include "harness/accuracy/choices.hpp"
#include "harness/measure/capture.hpp"
#include "harness/measure/launch.hpp"

namespace torchgauge {

/// Another attention computes the same model, and may have no float64.
protocol::ModelFiles with_default_attention(protocol::ModelFiles files);

/// How a run stands to the reference.
struct Scores {
  LogitSummary logits;
  std::optional<RouterMargins> margins;  ///< Null unless the reference followed its experts.
};

/// The reference's worker, which scores the captures of one workload's backends. A failure of its
/// own is thrown with the status that says so.
class Reference {
 public:
  /// Of logits in one piece of a scoring, which then takes 256 MiB of the `scratch` file.
  static constexpr std::int64_t kPieceLogits = 1 << 24;

  Reference(Workers& workers, Command command, fs::path scratch,
            std::int64_t piece_logits = kPieceLogits)
      : workers_(workers),
        command_(std::move(command)),
        scratch_(std::move(scratch)),
        piece_logits_(piece_logits) {}

  /// Tells of a capture to come. Those with the same tokens and experts share one scoring.
  void expect(const LaunchPlan& plan) { expected_.push_back(&plan); }
  Scores score(const LaunchPlan& plan, const Capture& capture, TimeLimit& limit);
  /// For a run of which only the most likely tokens are known.
  LogitSummary score_tokens(const LaunchPlan& plan, const std::vector<std::int64_t>& tokens,
                            TimeLimit& limit);
  std::vector<protocol::TensorScore> score_tensors(const LaunchPlan& plan, TimeLimit& limit);
  /// What it counted in the last scoring.
  [[nodiscard]] std::optional<protocol::CountedWork> work() const { return work_; }

 private:
  /// Is given each piece, without the backend's part, and the number of its first position.
  using ReadPiece = std::function<void(LogitPiece, std::size_t first)>;

  std::optional<RouterMargins> stream(const LaunchPlan& plan,
                                      const std::vector<std::int64_t>& generated,
                                      const std::optional<fs::path>& experts, TimeLimit& limit,
                                      const ReadPiece& read);

  Workers& workers_;
  Command command_;
  fs::path scratch_;
  std::int64_t piece_logits_;
  std::vector<const LaunchPlan*> expected_;
  std::map<fs::path, Scores> ahead_;  ///< Of captures that were scored along with another.
  /// It keeps the float64 gradients for the next backend, since they are as large as the model.
  std::unique_ptr<Worker> with_tensors_;
  std::optional<protocol::CountedWork> work_;
};

}  // namespace torchgauge
