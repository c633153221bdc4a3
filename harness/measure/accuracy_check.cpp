#include "harness/measure/accuracy_check.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "harness/accuracy/choices.hpp"
#include "harness/accuracy/tensors.hpp"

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
  const protocol::Dimensions& model = plan.load.dimensions;
  return {series.batch_size, model.pooled ? 1 : Work(series).logit_positions,
          model.classes.value_or(model.vocabulary)};
}

/// All but the backend's. They last as long as `scores`.
LogitSets reference_logits(const Safetensors& scores, const LaunchPlan& plan) {
  const std::vector<std::int64_t> shape = logits_shape(plan);
  LogitSets logits{.reference = numbers<float>(scores, "reference", shape),
                   .golden = numbers<double>(scores, "golden", shape),
                   .anchor = numbers<float>(scores, "anchor", shape),
                   .steps = static_cast<std::size_t>(shape[1]),
                   .vocabulary = static_cast<std::size_t>(shape[2]),
                   .dtype = plan.backend.spec.series.compute_dtype(),
                   .tf32 = plan.backend.spec.numerics.tf32,
                   .tolerance = plan.backend.spec.tolerance,
                   .int8_inputs = plan.load.model.quantize == Quantize::kInt8Dynamic};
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

bool is_own_reference(const LaunchPlan& plan) {
  return plan.load.backend == plan.backend.spec.scorer() && !plan.load.model.attention;
}

bool gives_tokens(const LaunchPlan& plan) { return task_of(plan.load.mode).uses_kv_cache; }

AccuracyFindings check_capture(const LaunchPlan& plan, const fs::path& file,
                               const std::optional<fs::path>& experts, Reference& reference,
                               TimeLimit& limit) {
  const Series& series = plan.backend.spec.series;
  const std::vector<std::int64_t> shape = logits_shape(plan);
  const Safetensors capture = Safetensors::open(file);
  const std::span<const float> own_logits = numbers<float>(capture, "logits", shape);
  check_prompts(capture, plan);
  AccuracyFindings found;
  if (gives_tokens(plan)) {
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
      plan, gives_tokens(plan) ? choice.tokens : std::vector<std::int64_t>(), std::nullopt, limit);
  return find_unlikely_token(choice.tokens, reference_logits(scores, plan));
}

/// One run is captured, and the others must have done the same work from the same state.
std::optional<std::string> find_other_work(const std::set<std::optional<double>>& checksums,
                                           const Case& spec) {
  if (checksums.size() < 2) return std::nullopt;
  const char* what = task_of(spec.series.mode).trains ? "losses" : "outputs of sizes";
  if (!*checksums.begin()) return "one run of the same input gave a NaN or an infinity";
  const double low = checksums.begin()->value_or(0);
  const double high = checksums.rbegin()->value_or(0);
  // The order of a GPU's atomic sums varies.
  const double allowed =
      spec.numerics.deterministic ? 0 : std::max(1e-5, epsilon_of(spec.series.compute_dtype()));
  if (high - low <= allowed * std::max(std::abs(low), std::abs(high))) return std::nullopt;
  return fmt::format("runs of the same input from the same state gave {} from {:.8g} to {:.8g}",
                     what, low, high);
}

AccuracyFindings check_tensors(const LaunchPlan& plan, const WorkerReports& reports,
                               Reference& reference, TimeLimit& limit) {
  const Case& spec = plan.backend.spec;
  const Dtype rounding = spec.numerics.tf32 && spec.series.dtype == Dtype::kFloat32
                             ? Dtype::kFloat16
                             : spec.series.compute_dtype();
  AccuracyFindings found{
      .judgement = judge_tensors(reference.score_tensors(plan, limit), rounding, spec.tolerance)};
  Judgement& judgement = found.judgement;
  if (judgement.warning) found.warnings.push_back(*judgement.warning);
  if (const auto fault = find_other_work(reports.checksums, spec);
      fault && judgement.status != Status::kReferenceFail) {
    judgement.status = Status::kFailAccuracy;
    judgement.message = fault;
  }
  if (judgement.tensor_accuracy) {
    judgement.tensor_accuracy->reference = spec.reference();
    judgement.tensor_accuracy->self_check = is_own_reference(plan);
  }
  return found;
}

AccuracyFindings check_logits(const LaunchPlan& plan, const WorkerReports& reports,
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
    judgement.accuracy->reference = plan.backend.spec.scorer();
    judgement.accuracy->self_check = is_own_reference(plan);
  }
  return found;
}

}  // namespace

AccuracyFindings check_accuracy(const LaunchPlan& plan, const WorkerReports& reports,
                                Reference& reference, TimeLimit& limit) {
  const bool gives_logits = Work(plan.backend.spec.series).gives_logits;
  AccuracyFindings found = gives_logits ? check_logits(plan, reports, reference, limit)
                                        : check_tensors(plan, reports, reference, limit);
  found.work = reference.work();
  return found;
}

}  // namespace torchgauge
