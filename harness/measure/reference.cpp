#include "harness/measure/reference.hpp"

#include "harness/accuracy/logit_errors.hpp"
#include "harness/base/digest.hpp"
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

/// Another attention computes the same model, and may have no float64.
protocol::ModelFiles with_default_attention(protocol::ModelFiles files) {
  files.attention.reset();
  return files;
}

}  // namespace

Safetensors Reference::score(const LaunchPlan& plan, const std::vector<std::int64_t>& generated,
                             const std::optional<fs::path>& experts, TimeLimit& limit) {
  const std::pair choices(generated,
                          experts ? digest(Safetensors::open(*experts).at("experts").bytes) : "");
  if (scored_ == choices) return Safetensors::open(scores_);
  scored_.reset();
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
      .output = scores_};
  as_the_reference("score the tokens", [&] {
    const protocol::Score::Reply reply = workers_.take(command_)->call(request, limit);
    check_numerics(reply.numerics, request.numerics);
    work_ = reply.work;
  });
  scored_ = choices;
  return Safetensors::open(scores_);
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
        with_tensors_ ? std::move(with_tensors_) : workers_.take(command);
    reply = worker->call(request, limit);
    check_numerics(reply.numerics, plan.load.numerics);
    with_tensors_ = std::move(worker);
  });
  work_ = reply.work;
  return reply.tensors;
}

}  // namespace torchgauge
