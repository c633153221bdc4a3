#include "harness/measure/reference.hpp"

#include "harness/measure/reply_checks.hpp"

namespace torchgauge {
namespace {

void as_the_reference(std::string_view job, const std::function<void()>& work) {
  const auto failure = attempt(work);
  if (!failure) return;
  Status status = failure->status;
  if (status != Status::kTimeout)
    status =
        status == Status::kOutOfMemory ? Status::kReferenceOutOfMemory : Status::kReferenceFail;
  throw CaseFailure(status, fmt::format("the reference could not {}: {}", job, failure->what()),
                    failure->log());
}

LogitSummary blank_summary(const LaunchPlan& plan) {
  const std::vector<std::int64_t> shape = logits_shape(plan);
  const Case& spec = plan.backend.spec;
  return {.steps = static_cast<std::size_t>(shape[1]),
          .vocabulary = static_cast<std::size_t>(shape[2]),
          .dtype = spec.series.compute_dtype(),
          .tf32 = spec.numerics.tf32,
          .tolerance = spec.tolerance,
          .int8_inputs = plan.load.model.quantize == Quantize::kInt8Dynamic};
}

LogitPiece logits_in(const Safetensors& file, const std::vector<std::int64_t>& shape) {
  LogitPiece piece{.reference = numbers<float>(file, "reference", shape),
                   .golden = numbers<double>(file, "golden", shape),
                   .anchor = numbers<float>(file, "anchor", shape)};
  if (file.tensors().contains("rerouted")) piece.rerouted = numbers<float>(file, "rerouted", shape);
  return piece;
}

std::optional<RouterMargins> margins_in(const Safetensors& file) {
  if (!file.tensors().contains("golden_margins")) return std::nullopt;
  const std::vector<std::int64_t>& shape = file.at("golden_margins").layout.shape;
  const auto of = [&](const std::string& pass) {
    const std::span<const float> margins = numbers<float>(file, pass + "_margins", shape);
    return std::vector(margins.begin(), margins.end());
  };
  RouterMargins margins{.positions = static_cast<std::size_t>(shape.at(1)),
                        .picks = static_cast<std::size_t>(shape.at(2))};
  margins.reference = of("reference");
  margins.golden = of("golden");
  margins.anchor = of("anchor");
  return margins;
}

}  // namespace

protocol::ModelFiles with_default_attention(protocol::ModelFiles files) {
  files.attention.reset();
  return files;
}

std::optional<RouterMargins> Reference::stream(const LaunchPlan& plan,
                                               const std::vector<std::int64_t>& generated,
                                               const std::optional<fs::path>& experts,
                                               TimeLimit& limit, const ReadPiece& read) {
  const std::vector<std::int64_t> shape = logits_shape(plan);
  const protocol::Score request{
      .model = with_default_attention(plan.load.model),
      .device = plan.load.device,
      .threads = plan.load.threads,
      .numerics = plan.load.numerics,
      .features = plan.load.features,
      .capture = plan.capture,
      .tokens = generated,
      .experts = experts,
      .anchor_bits = anchor_bits(plan.backend.spec.series.compute_dtype()),
      .piece_positions = std::max<std::int64_t>(1, piece_logits_ / shape[2]),
      .output = scratch_};
  std::optional<RouterMargins> margins;
  as_the_reference("score the tokens", [&] {
    const std::unique_ptr<Worker> worker = workers_.take(command_, limit);
    protocol::Score::Reply reply;
    for (std::int64_t first = 0; first < shape[0] * shape[1];) {
      if (first > 0 && !reply.paused) throw Error("it stopped at position {}", first);
      reply = first == 0 ? worker->call(request, limit)
                         : worker->call(protocol::Resume<protocol::Score>{}, limit);
      const Safetensors piece = Safetensors::open(scratch_);
      fs::remove(scratch_);  // Its pages then never reach the disk.
      const std::int64_t positions =
          std::min(request.piece_positions, shape[1] - (first % shape[1]));
      read(logits_in(piece, {positions, shape[2]}), static_cast<std::size_t>(first));
      margins = margins_in(piece);
      first += positions;
    }
    check_numerics(reply.numerics, request.numerics);
    work_ = reply.work;
  });
  return margins;
}

Scores Reference::score(const LaunchPlan& plan, const Capture& capture, TimeLimit& limit) {
  std::erase(expected_, &plan);
  if (const auto scored = ahead_.extract(capture.path)) return std::move(scored.mapped());
  std::vector<std::pair<Capture, Scores>> alike{{capture, {.logits = blank_summary(plan)}}};
  for (const LaunchPlan* other : expected_) {
    // A bad capture fails in its own turn.
    attempt([&] {
      const Capture its(*other, other->capture);
      if (its.tokens == capture.tokens && its.experts_digest == capture.experts_digest)
        alike.emplace_back(its, Scores{.logits = blank_summary(*other)});
    });
  }
  const std::optional<RouterMargins> margins = stream(
      plan, capture.tokens, capture.experts, limit, [&](LogitPiece piece, std::size_t first) {
        for (auto& [one, scores] : alike) {
          piece.backend = one.logits.subspan(first * scores.logits.vocabulary, piece.golden.size());
          scores.logits.add(piece);
        }
      });
  for (auto& [one, scores] : alike) {
    scores.margins = margins;
    ahead_[one.path] = std::move(scores);
  }
  return std::move(ahead_.extract(capture.path).mapped());
}

LogitSummary Reference::score_tokens(const LaunchPlan& plan,
                                     const std::vector<std::int64_t>& tokens, TimeLimit& limit) {
  LogitSummary logits = blank_summary(plan);
  const bool generates = task_of(plan.load.mode).uses_kv_cache;
  stream(plan, generates ? tokens : std::vector<std::int64_t>(), std::nullopt, limit,
         [&](LogitPiece piece, std::size_t first) {
           piece.tokens = std::span(tokens).subspan(first, piece.golden.size() / logits.vocabulary);
           logits.add(piece);
         });
  return logits;
}

std::vector<protocol::TensorScore> Reference::score_tensors(const LaunchPlan& plan,
                                                            TimeLimit& limit) {
  protocol::ScoreTensors request{.load = plan.load, .capture = plan.capture};
  request.load.model = with_default_attention(plan.load.model);
  if (fs::exists(plan.experts)) request.experts = plan.experts;
  protocol::ScoreTensors::Reply reply;
  as_the_reference("compute the tensors", [&] {
    // It is not timed, and half of its time would go to faulting in small pages.
    Command command = command_;
    command.environment["THP_MEM_ALLOC_ENABLE"] = "1";
    std::unique_ptr<Worker> worker =
        with_tensors_ ? std::move(with_tensors_) : workers_.take(command, limit);
    reply = worker->call(request, limit);
    check_numerics(reply.numerics, plan.load.numerics);
    with_tensors_ = std::move(worker);
  });
  work_ = reply.work;
  return reply.tensors;
}

}  // namespace torchgauge
