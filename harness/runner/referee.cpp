#include "harness/runner/referee.hpp"

#include <fmt/ranges.h>

#include <algorithm>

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

/// [batch, steps, vocabulary]
std::vector<std::int64_t> logits_shape(const Side& side) {
  const Series& series = side.spec.series;
  return {series.batch_size,
          series.mode == Mode::kForward ? series.prompt_tokens : series.new_tokens,
          side.load.dimensions.vocabulary};
}

/// All but the backend's. They last as long as `scores`.
LogitSets reference_logits(const Safetensors& scores, const Side& side) {
  const std::vector<std::int64_t> shape = logits_shape(side);
  LogitSets logits{.reference = numbers<float>(scores, "reference", shape),
                   .golden = numbers<double>(scores, "golden", shape),
                   .steps = static_cast<std::size_t>(shape[1]),
                   .vocabulary = static_cast<std::size_t>(shape[2]),
                   .dtype = side.spec.series.dtype,
                   .tolerance = side.spec.tolerance};
  if (scores.tensors().contains("rerouted"))
    logits.rerouted = numbers<float>(scores, "rerouted", shape);
  return logits;
}

}  // namespace

Safetensors Referee::score(Side& side, const std::vector<std::int64_t>& generated) {
  if (scored_tokens_ == generated) return Safetensors::open(scores_);
  scored_tokens_.reset();
  const protocol::Score request{.model = side.load.model,
                                .device = side.load.device,
                                .threads = side.load.threads,
                                .numerics = side.load.numerics,
                                .features = side.load.features,
                                .capture = side.capture,
                                .tokens = generated,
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
  scored_tokens_ = generated;
  return Safetensors::open(scores_);
}

Judgement Referee::judge_capture(Side& side, const fs::path& file,
                                 std::vector<std::int64_t>& generated) {
  const Series& series = side.spec.series;
  const std::vector<std::int64_t> shape = logits_shape(side);
  const Safetensors capture = Safetensors::open(file);
  const std::span<const float> own_logits = numbers<float>(capture, "logits", shape);
  check_prompts(capture, side);
  if (series.mode == Mode::kGenerate) {
    const auto tokens = numbers<std::int64_t>(capture, "tokens", {shape[0], shape[1]});
    check_greedy(tokens, own_logits);
    generated.assign(tokens.begin(), tokens.end());
  } else if (capture.tensors().contains("tokens")) {
    throw Error("{} wrote \"tokens\", which forward mode does not have", series.backend);
  }

  const Safetensors scores = score(side, generated);
  LogitSets logits = reference_logits(scores, side);
  logits.backend = own_logits;
  return judge_logits(logits);
}

std::optional<std::string> Referee::find_fault(Side& side, const TokenChoice& choice) {
  if (std::vector<std::int64_t> generated; choice.capture)
    return judge_capture(side, *choice.capture, generated).message;
  const std::vector<std::int64_t> shape = logits_shape(side);
  const auto is_token = [&](std::int64_t token) { return token >= 0 && token < shape[2]; };
  if (std::ssize(choice.tokens) != shape[0] * shape[1] ||
      !std::ranges::all_of(choice.tokens, is_token))
    return "one choice did not come again, and the worker's evidence has no valid \"tokens\" for "
           "it";
  const bool generates = side.spec.series.mode == Mode::kGenerate;
  const Safetensors scores = score(side, generates ? choice.tokens : std::vector<std::int64_t>());
  return find_unlikely_token(choice.tokens, reference_logits(scores, side));
}

Judgement Referee::judge(Side& side) {
  const Series& series = side.spec.series;
  Judgement judgement = judge_capture(side, side.capture, side.tokens);
  if (side.choices.size() > 1 && judgement.status != Status::kReferenceFail) {
    std::optional<std::string> fault = judgement.message;
    for (const auto& [digest, choice] : side.choices) {
      if (!fault && choice.capture != side.capture) fault = find_fault(side, choice);
    }
    if (fault) {
      throw CaseFailure(
          Status::kFailAccuracy,
          "runs of the same input chose different tokens, which near-ties do not explain: " +
              *fault);
    }
    side.warnings.push_back(
        fmt::format("its runs made {} different choices of tokens, all of them among near-ties",
                    side.choices.size()));
  }
  if (judgement.accuracy) {
    judgement.accuracy->reference = side.spec.reference();
    judgement.accuracy->self_check = series.backend == side.spec.reference();
  }
  return judgement;
}

}  // namespace torchgauge
