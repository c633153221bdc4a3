#include "harness/measure/accuracy_check.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/accuracy/choices.hpp"
#include "harness/base/digest.hpp"
#include "harness/measure/reply_checks.hpp"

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

void check_prompts(const Safetensors& capture, const LaunchPlan& plan) {
  const Series& series = plan.backend.spec.series;
  auto captured =
      numbers<std::int64_t>(capture, "input_ids", {series.batch_size, series.prompt_tokens});
  for (const std::vector<std::int64_t>& prompt : plan.load.input_ids) {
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
std::vector<std::int64_t> logits_shape(const LaunchPlan& plan) {
  const Series& series = plan.backend.spec.series;
  return {series.batch_size, Work(series).logit_positions, plan.load.dimensions.vocabulary};
}

/// All but the backend's. They last as long as `scores`.
LogitSets reference_logits(const Safetensors& scores, const LaunchPlan& plan) {
  const std::vector<std::int64_t> shape = logits_shape(plan);
  LogitSets logits{.reference = numbers<float>(scores, "reference", shape),
                   .golden = numbers<double>(scores, "golden", shape),
                   .anchor = numbers<float>(scores, "anchor", shape),
                   .steps = static_cast<std::size_t>(shape[1]),
                   .vocabulary = static_cast<std::size_t>(shape[2]),
                   .dtype = plan.backend.spec.series.dtype,
                   .tf32 = plan.backend.spec.numerics.tf32,
                   .tolerance = plan.backend.spec.tolerance};
  if (scores.tensors().contains("rerouted"))
    logits.rerouted = numbers<float>(scores, "rerouted", shape);
  return logits;
}

void check_experts(const Safetensors& file, const Series& series) {
  const std::vector<std::int64_t>& shape = file.at("experts").layout.shape;
  numbers<std::int64_t>(file, "experts",
                        {series.batch_size, Work(series).positions,
                         shape.size() == 3 ? std::max<std::int64_t>(shape[2], 1) : 1});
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

bool gives(const LaunchPlan& plan, Output output) {
  return std::ranges::count(task_of(plan.load.mode).outputs, output) > 0;
}

AccuracyFindings check_capture(const LaunchPlan& plan, const fs::path& file,
                               const std::optional<fs::path>& experts, Reference& reference,
                               TimeLimit& limit) {
  const Series& series = plan.backend.spec.series;
  const std::vector<std::int64_t> shape = logits_shape(plan);
  const Safetensors capture = Safetensors::open(file);
  const std::span<const float> own_logits = numbers<float>(capture, "logits", shape);
  check_prompts(capture, plan);
  AccuracyFindings found;
  if (gives(plan, Output::kTokens)) {
    const auto tokens = numbers<std::int64_t>(capture, "tokens", {shape[0], shape[1]});
    check_greedy(tokens, own_logits);
    found.tokens.assign(tokens.begin(), tokens.end());
  } else if (capture.tensors().contains("tokens")) {
    throw Error("{} wrote \"tokens\", which {} mode does not have", series.backend,
                name_of(series.mode));
  }

  if (experts) check_experts(Safetensors::open(*experts), series);
  const Safetensors scores = reference.score(plan, found.tokens, experts, limit);
  LogitSets logits = reference_logits(scores, plan);
  logits.backend = own_logits;
  Judgement& judgement = found.judgement = judge_logits(logits);
  const std::optional<RouterMargins> margins = margins_of(scores);
  if (!margins || !judgement.accuracy) return found;
  judgement.accuracy->follows_experts = true;
  if (const auto fault = find_unlikely_expert(*margins, logits); fault && !judgement.message) {
    judgement.status = Status::kFailAccuracy;
    judgement.message = fault;
    judgement.accuracy->passed_by.reset();
  }
  return found;
}

/// What is wrong with a choice other than the captured one, if anything.
std::optional<std::string> find_fault(const LaunchPlan& plan, const TokenChoice& choice,
                                      Reference& reference, TimeLimit& limit) {
  if (choice.capture)
    return check_capture(plan, *choice.capture, std::nullopt, reference, limit).judgement.message;
  const std::vector<std::int64_t> shape = logits_shape(plan);
  const auto is_token = [&](std::int64_t token) { return token >= 0 && token < shape[2]; };
  if (std::ssize(choice.tokens) != shape[0] * shape[1] ||
      !std::ranges::all_of(choice.tokens, is_token))
    return "one choice did not come again, and the worker's evidence has no valid \"tokens\" for "
           "it";
  const Safetensors scores = reference.score(
      plan, gives(plan, Output::kTokens) ? choice.tokens : std::vector<std::int64_t>(),
      std::nullopt, limit);
  return find_unlikely_token(choice.tokens, reference_logits(scores, plan));
}

}  // namespace

Safetensors Reference::score(const LaunchPlan& plan, const std::vector<std::int64_t>& generated,
                             const std::optional<fs::path>& experts, TimeLimit& limit) {
  const std::pair choices(generated,
                          experts ? digest(Safetensors::open(*experts).at("experts").bytes) : "");
  if (scored_ == choices) return Safetensors::open(scores_);
  scored_.reset();
  const protocol::Score request{.model = plan.load.model,
                                .device = plan.load.device,
                                .threads = plan.load.threads,
                                .numerics = plan.load.numerics,
                                .features = plan.load.features,
                                .capture = plan.capture,
                                .tokens = generated,
                                .experts = experts,
                                .anchor_bits = anchor_bits(plan.backend.spec.series.dtype),
                                .output = scores_};
  const auto failure = attempt([&] {
    check_numerics(workers_.take(command_)->call(request, limit).numerics, request.numerics);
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

AccuracyFindings check_accuracy(const LaunchPlan& plan, const WorkerReports& reports,
                                Reference& reference, TimeLimit& limit) {
  AccuracyFindings found = check_capture(
      plan, plan.capture, fs::exists(plan.experts) ? std::optional(plan.experts) : std::nullopt,
      reference, limit);
  Judgement& judgement = found.judgement;
  if (judgement.warning) found.warnings.push_back(*judgement.warning);
  if (reports.choices.size() > 1 && judgement.status != Status::kReferenceFail) {
    std::optional<std::string> fault = judgement.message;
    for (const auto& [digest, choice] : reports.choices) {
      if (!fault && choice.capture != plan.capture)
        fault = find_fault(plan, choice, reference, limit);
    }
    if (fault) {
      throw CaseFailure(
          Status::kFailAccuracy,
          "runs of the same input chose different tokens, which near-ties do not explain: " +
              *fault);
    }
    found.warnings.push_back(
        fmt::format("its runs made {} different choices of tokens, all of them among near-ties",
                    reports.choices.size()));
  }
  if (judgement.accuracy) {
    judgement.accuracy->reference = plan.backend.spec.reference();
    judgement.accuracy->self_check = plan.load.backend == judgement.accuracy->reference;
  }
  return found;
}

}  // namespace torchgauge
