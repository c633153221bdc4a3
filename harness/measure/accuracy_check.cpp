#include "harness/measure/referee.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/accuracy/choices.hpp"
#include "harness/base/digest.hpp"
#include "harness/measure/evidence.hpp"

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
                   .anchor = numbers<float>(scores, "anchor", shape),
                   .steps = static_cast<std::size_t>(shape[1]),
                   .vocabulary = static_cast<std::size_t>(shape[2]),
                   .dtype = side.spec.series.dtype,
                   .tf32 = side.spec.numerics.tf32,
                   .tolerance = side.spec.tolerance};
  if (scores.tensors().contains("rerouted"))
    logits.rerouted = numbers<float>(scores, "rerouted", shape);
  return logits;
}

void check_experts(const Safetensors& file, const Series& series) {
  const std::vector<std::int64_t>& shape = file.at("experts").layout.shape;
  const std::int64_t positions =
      series.mode == Mode::kForward ? series.prompt_tokens : series.cache_capacity();
  numbers<std::int64_t>(
      file, "experts",
      {series.batch_size, positions, shape.size() == 3 ? std::max<std::int64_t>(shape[2], 1) : 1});
}

/// Null if the reference did not follow the backend's experts.
std::optional<RouterMargins> margins_of(const Safetensors& scores) {
  if (!scores.tensors().contains("golden_margins")) return std::nullopt;
  const std::vector<std::int64_t>& shape = scores.at("golden_margins").layout.shape;
  return RouterMargins{.reference = numbers<float>(scores, "reference_margins", shape),
                       .golden = numbers<float>(scores, "golden_margins", shape),
                       .anchor = numbers<float>(scores, "anchor_margins", shape),
                       .positions = static_cast<std::size_t>(shape.at(1)),
                       .picks = static_cast<std::size_t>(shape.at(2))};
}

}  // namespace

Safetensors Referee::score(Side& side, const std::vector<std::int64_t>& generated,
                           const std::optional<fs::path>& experts) {
  const std::pair choices(generated,
                          experts ? digest(Safetensors::open(*experts).at("experts").bytes) : "");
  if (scored_ == choices) return Safetensors::open(scores_);
  scored_.reset();
  const protocol::Score request{.model = side.load.model,
                                .device = side.load.device,
                                .threads = side.load.threads,
                                .numerics = side.load.numerics,
                                .features = side.load.features,
                                .capture = side.capture,
                                .tokens = generated,
                                .experts = experts,
                                .anchor_bits = anchor_bits(side.spec.series.dtype),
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
  scored_ = choices;
  return Safetensors::open(scores_);
}

Judgement Referee::judge_capture(Side& side, const fs::path& file,
                                 const std::optional<fs::path>& experts,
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

  if (experts) check_experts(Safetensors::open(*experts), series);
  const Safetensors scores = score(side, generated, experts);
  LogitSets logits = reference_logits(scores, side);
  logits.backend = own_logits;
  Judgement judgement = judge_logits(logits);
  const std::optional<RouterMargins> margins = margins_of(scores);
  if (!margins || !judgement.accuracy) return judgement;
  judgement.accuracy->follows_experts = true;
  if (const auto fault = find_unlikely_expert(*margins, logits); fault && !judgement.message) {
    judgement.status = Status::kFailAccuracy;
    judgement.message = fault;
    judgement.accuracy->passed_by.reset();
  }
  return judgement;
}

std::optional<std::string> Referee::find_fault(Side& side, const TokenChoice& choice) {
  if (std::vector<std::int64_t> generated; choice.capture)
    return judge_capture(side, *choice.capture, std::nullopt, generated).message;
  const std::vector<std::int64_t> shape = logits_shape(side);
  const auto is_token = [&](std::int64_t token) { return token >= 0 && token < shape[2]; };
  if (std::ssize(choice.tokens) != shape[0] * shape[1] ||
      !std::ranges::all_of(choice.tokens, is_token))
    return "one choice did not come again, and the worker's evidence has no valid \"tokens\" for "
           "it";
  const bool generates = side.spec.series.mode == Mode::kGenerate;
  const Safetensors scores =
      score(side, generates ? choice.tokens : std::vector<std::int64_t>(), std::nullopt);
  return find_unlikely_token(choice.tokens, reference_logits(scores, side));
}

Judgement Referee::judge(Side& side) {
  const Series& series = side.spec.series;
  Judgement judgement = judge_capture(
      side, side.capture, fs::exists(side.experts) ? std::optional(side.experts) : std::nullopt,
      side.tokens);
  if (judgement.warning) side.warnings.push_back(*judgement.warning);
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
