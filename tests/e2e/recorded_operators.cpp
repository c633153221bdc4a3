#include "tests/e2e/recorded_operators.hpp"

#include <ATen/core/dispatch/Dispatcher.h>
#include <torch/library.h>

#include "harness/base/error.hpp"

namespace torchgauge::worker {
namespace {

constexpr c10::DispatchKey kRecording = c10::DispatchKey::TESTING_ONLY_GenericMode;

struct Operation {
  c10::OperatorHandle handle;
  c10::Stack inputs;
  c10::Stack outputs;
};

std::vector<Operation>& tape() {
  static std::vector<Operation> operations;
  return operations;
}

void note(const c10::OperatorHandle& handle, c10::Stack* stack) {
  const std::string& name = handle.operator_name().name;
  if (name == "aten::item" || name == "aten::_local_scalar_dense")
    throw Error("the host read a tensor during a recording");
  const c10::impl::ExcludeDispatchKeyGuard inside(kRecording);
  Operation operation{handle, torch::jit::last(*stack, handle.schema().arguments().size()).vec()};
  handle.callBoxed(stack);
  operation.outputs = torch::jit::last(*stack, handle.schema().returns().size()).vec();
  tape().push_back(std::move(operation));
}

void repeat(const Operation& operation) {
  c10::Stack stack = operation.inputs;
  operation.handle.callBoxed(stack);
  for (std::size_t i = 0; i < stack.size(); ++i) {
    if (!stack[i].isTensor()) continue;  // A list here is of views.
    const at::Tensor& recorded = operation.outputs[i].toTensor();
    if (recorded.data_ptr() != stack[i].toTensor().data_ptr()) recorded.copy_(stack[i].toTensor());
  }
}

}  // namespace

std::function<void()> record_operators(c10::Device /*device*/, const std::function<void()>& work) {
  work();
  torch::Library fallback(torch::Library::IMPL, "_", kRecording, __FILE__, __LINE__);
  fallback.fallback(torch::CppFunction::makeFromBoxedFunction<note>());
  const c10::impl::IncludeDispatchKeyGuard recording(kRecording);
  work();
  return [operations = std::exchange(tape(), {})] { std::ranges::for_each(operations, repeat); };
}

}  // namespace torchgauge::worker
