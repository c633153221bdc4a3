"""What a task asks of a backend, and the one greedy loop."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

import torch

from torchgauge.messages import Load, Tracing
from torchgauge.modeling.checkpoint import read_inputs
from torchgauge.protocol import UsageError
from torchgauge.timing.call import Call
from torchgauge.timing.run import Run
from torchgauge.training.step import Step

Tensors = dict[str, torch.Tensor]


class Backend(ABC):
    def __init__(self, request: Load, device: torch.device) -> None:
        self.request, self.device = request, device
        self.dtype = getattr(torch, request["model"]["dtype"])
        self.prompt = torch.tensor(request["input_ids"], dtype=torch.int64, device=device)
        self.inputs = read_inputs(request["features"], device, self.dtype)
        self.kernels: list[str] = []  # Of its recurrent layers, once it is prepared.

    @abstractmethod
    def load(self) -> None:
        """All that counts as `load_s`."""

    @abstractmethod
    def prepare(self, capacity: int) -> None:
        """Gets ready to run, with a KV cache of so many positions, or with none."""

    def forward(self, input_ids: torch.Tensor) -> torch.Tensor:
        """Runs any encoder too, and gives logits [batch, tokens, vocabulary]."""
        raise NotImplementedError

    def encode(self) -> None:
        """Runs any encoder over `inputs`, for the steps that follow."""
        raise NotImplementedError

    def step(self, input_ids: torch.Tensor, positions: torch.Tensor, depth: int) -> torch.Tensor:
        """Adds to the `depth` tokens in the KV cache, and gives logits [batch, 1, vocabulary]."""
        raise NotImplementedError

    def clear_cache(self, checked: bool) -> None:
        """The last run left the right values in the KV cache, which would hide a missing write."""
        raise NotImplementedError

    def decoder_prompt(self, prompt: torch.Tensor) -> torch.Tensor:
        """What goes into the KV cache first. That is a start token where the prompt is encoded."""
        return prompt

    def module_call(self) -> Call:
        """The module with all its arguments, for a task that is not about logits."""
        raise UsageError("this backend has no module to call")

    def compile_training(self, step: Step) -> None:  # noqa: B027
        """Compiles what it would of the backward pass and the optimizer."""

    def hold_cache(self, depth: int) -> Callable[[], None]:
        """Gives a function that resets the KV cache to the `depth` tokens that it now has."""
        raise UsageError("this backend cannot reset its KV cache to a depth")

    @abstractmethod
    def counters(self) -> Counter[str]:
        """The running totals behind a sample's evidence."""

    def greedy(
        self, input_ids: torch.Tensor, depth: int, steps: int, run: Run, then: Callable[[], object]
    ) -> Tensors:
        """Times `steps` calls from a KV cache of `depth` tokens. `then` follows the first."""
        if depth == 0:
            input_ids = self.decoder_prompt(input_ids)
        sizes = [input_ids.shape[1]] + [1] * (steps - 1)
        every_position = torch.arange(depth, depth + sum(sizes), device=self.device)
        calls = [positions.clone() for positions in every_position.split(sizes)]
        tokens, kept = [input_ids], []
        with run.timed():
            if depth == 0:
                self.encode()
            else:
                run.mark_token()
            for size, positions in zip(sizes, calls, strict=True):
                logits = self.step(tokens[-1], positions, depth)  # [batch, 1, vocabulary]
                depth += size
                tokens.append(logits.argmax(-1))
                if run.keep_outputs:
                    kept.append(logits.clone())
                if positions is calls[0]:
                    then()
                run.mark_token()
        return {"tokens": torch.cat(tokens[1:], 1)} | (
            {"logits": torch.cat(kept, 1)} if kept else {}
        )

    def generate(
        self, prompt: torch.Tensor, new_tokens: int, run: Run, then: Callable[[], object]
    ) -> Tensors:
        return self.greedy(prompt, 0, new_tokens, run, then)

    def watching_experts(
        self, note: Callable[[torch.Tensor], object]
    ) -> AbstractContextManager[object]:
        """Within it, runs hand `note` each router's choice, if they can tell."""
        return nullcontext()

    def profiled(self) -> AbstractContextManager[object]:
        """Within it, runs add their modules and kernels to a profile, if they can tell."""
        return nullcontext()

    def kernel_code(self) -> dict[str, str]:
        return {}

    def tracing(self) -> Tracing | None:
        return None

    def device_bytes(self) -> int | None:
        on_gpu = self.device.type != "cpu"
        return torch.accelerator.memory_allocated(self.device) if on_gpu else None
