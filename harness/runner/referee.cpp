#include "harness/runner/referee.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/formats/safetensors.hpp"
#include "harness/runner/evidence.hpp"

namespace torchgauge {
namespace {

template <typename Number>
std::span<const Number> numbers(const Safetensors& file, const std::string& name,
                                const std::vector<std::int64_t>& shape) {
  const StoredTensor& tensor = file.at(name);
  const TensorLayout wanted{
      .dtype = fmt::format("{}{}", std::is_integral_v<Number> ? 'I' : 'F', 8 * sizeof(Number)),
      .shape = shape};
  if (tensor.layout != wanted ||
      reinterpret_cast<std::uintptr_t>(tensor.bytes.data()) % alignof(Number) != 0) {
    throw Error("\"{}\" was written as {} {}, and must be {} {}, aligned", name,
                tensor.layout.dtype, tensor.layout.shape, wanted.dtype, wanted.shape);
  }
  return {reinterpret_cast<const Number*>(tensor.bytes.data()),
          tensor.bytes.size() / sizeof(Number)};
}

void check_prompts(const Safetensors& capture, const Side& side) {
  const Series& series = side.spec.series;
  auto captured =
      numbers<std::int64_t>(capture, "input_ids", {series.batch_size, series.prompt_tokens});
  for (const std::vector<std::int64_t>& prompt : side.load.input_ids) {
    if (!std::ranges::equal(prompt, captured.first(prompt.size())))
      throw Error("{} ran other prompts than it was given", series.backend);
    captured = captured.subspan(prompt.size());
  }
}

void check_greedy(std::span<const std::int64_t> tokens, std::span<const float> logits) {
  const std::size_t vocabulary = logits.size() / tokens.size();
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    const std::span<const float> row = logits.subspan(i * vocabulary, vocabulary);
    const auto token = static_cast<std::size_t>(tokens[i]);
    if (token >= vocabulary || row[token] < std::ranges::max(row)) {
      throw CaseFailure(Status::kFailAccuracy,
                        fmt::format("token {} is not the most likely by its own logits", i));
    }
  }
}

}  // namespace

void Referee::score(Side& side) {
  if (scored_tokens_ == side.tokens) return;
  scored_tokens_.reset();
  const protocol::Score request{.model = side.load.model,
                                .device = side.load.device,
                                .threads = side.load.threads,
                                .numerics = side.load.numerics,
                                .features = side.load.features,
                                .capture = side.capture,
                                .output = scores_};
  const auto failure = attempt([&] {
    check_numerics(workers_.take(reference_)->call(request, side.limit).numerics, request.numerics);
  });
  if (failure) {
    Status status = failure->status;
    if (status != Status::kTimeout)
      status =
          status == Status::kOutOfMemory ? Status::kReferenceOutOfMemory : Status::kReferenceFail;
    throw CaseFailure(status,
                      fmt::format("the reference could not score the tokens: {}", failure->what()),
                      failure->log());
  }
  scored_tokens_ = side.tokens;
}

Judgement Referee::judge(Side& side) {
  const Series& series = side.spec.series;
  const std::int64_t steps =
      series.mode == Mode::kForward ? series.prompt_tokens : series.new_tokens;
  const std::vector shape{series.batch_size, steps, side.load.dimensions.vocabulary};
  const Safetensors capture = Safetensors::open(side.capture);
  LogitSets logits{.backend = numbers<float>(capture, "logits", shape),
                   .steps = static_cast<std::size_t>(steps),
                   .vocabulary = static_cast<std::size_t>(shape.back()),
                   .dtype = series.dtype,
                   .tolerance = side.spec.tolerance};
  check_prompts(capture, side);
  if (series.mode == Mode::kGenerate) {
    const auto tokens = numbers<std::int64_t>(capture, "tokens", {series.batch_size, steps});
    check_greedy(tokens, logits.backend);
    side.tokens.assign(tokens.begin(), tokens.end());
  } else if (capture.tensors().contains("tokens")) {
    throw Error("{} wrote \"tokens\", which forward mode does not have", series.backend);
  }

  score(side);
  const Safetensors scores = Safetensors::open(scores_);
  logits.reference = numbers<float>(scores, "reference", shape);
  logits.golden = numbers<double>(scores, "golden", shape);
  if (scores.tensors().contains("rerouted"))
    logits.rerouted = numbers<float>(scores, "rerouted", shape);
  Judgement judgement = judge_logits(logits);
  if (judgement.accuracy) {
    judgement.accuracy->reference = side.spec.reference();
    judgement.accuracy->self_check = series.backend == side.spec.reference();
  }
  return judgement;
}

}  // namespace torchgauge
