#include "harness/runner/referee.hpp"

#include "harness/formats/safetensors.hpp"

namespace torchgauge {
namespace {

constexpr std::string_view kReference = "eager";

template <typename Number>
std::span<const Number> numbers(const Safetensors& file, const std::string& name,
                                const std::vector<std::int64_t>& shape) {
  const StoredTensor& tensor = file.at(name);
  if (tensor.layout !=
          TensorLayout{.dtype = fmt::format("F{}", 8 * sizeof(Number)), .shape = shape} ||
      reinterpret_cast<std::uintptr_t>(tensor.bytes.data()) % alignof(Number) != 0) {
    throw Error("{}: \"{}\" has the wrong dtype, shape or alignment", file.path().string(), name);
  }
  return {reinterpret_cast<const Number*>(tensor.bytes.data()),
          tensor.bytes.size() / sizeof(Number)};
}

}  // namespace

void Referee::score(Side& side) {
  // In forward mode the text is the prompt, whatever the side chose.
  const auto tokens =
      side.load.mode == Mode::kForward ? std::optional<std::string>("") : side.token_digest;
  if (scored_tokens_ == tokens) return;
  scored_tokens_.reset();
  const protocol::Score request{.model = side.load.model,
                                .device = side.load.device,
                                .threads = side.load.threads,
                                .capture = side.capture,
                                .output = scores_};
  if (const auto failure = attempt([&] { workers_.take()->call(request, side.limit); })) {
    Status status = failure->status;
    if (status != Status::kTimeout)
      status =
          status == Status::kOutOfMemory ? Status::kReferenceOutOfMemory : Status::kReferenceFail;
    throw CaseFailure(status,
                      fmt::format("the reference could not score the tokens: {}", failure->what()),
                      failure->log());
  }
  scored_tokens_ = tokens;
}

Judgement Referee::judge(Side& side) {
  score(side);
  const Series& series = side.spec.series;
  const std::int64_t steps =
      series.mode == Mode::kForward ? series.prompt_tokens : series.new_tokens;
  const std::vector shape{series.batch_size, steps, side.load.dimensions.vocabulary};
  const Safetensors capture = Safetensors::open(side.capture);
  const Safetensors scores = Safetensors::open(scores_);
  Judgement judgement = judge_logits({.backend = numbers<float>(capture, "logits", shape),
                                      .reference = numbers<float>(scores, "reference", shape),
                                      .golden = numbers<double>(scores, "golden", shape),
                                      .steps = static_cast<std::size_t>(steps),
                                      .vocabulary = static_cast<std::size_t>(shape.back()),
                                      .dtype = series.dtype});
  if (judgement.accuracy) {
    judgement.accuracy->reference = kReference;
    judgement.accuracy->self_check = series.backend == kReference;
  }
  return judgement;
}

}  // namespace torchgauge
