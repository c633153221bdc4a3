"""A case's model, uncompiled, with the calls of it that may be wrong."""

import pprint
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch

from torchgauge.diagnosis import repro
from torchgauge.diagnosis.calls import ModuleCall, kept
from torchgauge.messages import Load
from torchgauge.modeling import device, private_api
from torchgauge.tasks import task_of
from torchgauge.timing.run import Run
from torchgauge.worker.module import ModuleBackend

MakeBackend = Callable[[Load, torch.device], ModuleBackend]


class Suspect:
    def __init__(self, load: Load, make_backend: MakeBackend, dynamic: bool = False) -> None:
        files, place = load["model"], device.prepare(load)
        plain = load | {"compiler": None, "cudagraphs": False}
        plain["training"] = {"optimizer": "none", "activation_checkpointing": False}
        self.backend = make_backend(plain, place)
        self.backend.load()
        self.model, exports = self.backend.model, bool(load["packages"])
        options = dict(load["inductor_configs"])
        if load["compiler"] == "inductor":
            options = private_api.list_mode_options(load["dynamo"]["mode"]) | options
        self.case: dict[str, Any] = {
            "device": place.type,
            "compute_dtype": files["autocast"] or files["dtype"],
            "autocast": files["autocast"],
            "tf32": load["numerics"]["tf32"],
            "trains": load["mode"] == "train",
            "exports": exports or load["compiler"] == "export",
            "dynamic": dynamic if exports else load["dynamo"]["dynamic"] != "automatic",
            "options": options,
            "function": files["function"],
        }

    def calls(self) -> Iterator[ModuleCall]:
        """A pass with no KV cache, and then the task's first and last calls, if it has one."""
        whole = self.backend.module_call()
        options = dict(whole.kwargs)
        if not self.case["trains"] and not self.case["function"]:
            for name in ("labels", "start_positions", "end_positions"):
                options.pop(name, None)
        yield ModuleCall("", self.model, kept(whole.args, options))
        # Under autocast the cache is a class of torchgauge's, which no script could load.
        if self.case["trains"] or self.case["autocast"]:
            return
        task = task_of(self.backend)
        if not task.uses_kv_cache:
            return
        self.backend.prepare(sum(task.passes()))
        seen: dict[bool, repro.Inputs] = {}

        def note(_: torch.nn.Module, arguments: Any, options: Any) -> None:
            seen[bool(seen)] = kept(arguments, options)

        with self.model.register_forward_pre_hook(note, with_kwargs=True):
            task.setup()
            task.reset(run := Run(self.backend.device))
            task.perform(run)
        for inputs in seen.values():
            yield ModuleCall("", self.model, inputs)

    def write_script(self, call: ModuleCall, stage: str, folder: Path, **more: Any) -> Path:
        case = {"module": call.path, "stage": stage} | self.case
        if not case["function"]:
            case |= {
                "source": type(self.model).__module__,
                "class": type(self.model).__name__,
                "attention": private_api.attention.get(self.model.config),
                "config": self.model.config.to_dict(),
            }
        state: dict[str, torch.Tensor] = dict(call.module.named_parameters(remove_duplicate=False))
        state |= dict(call.module.named_buffers(remove_duplicate=False))
        folder.mkdir(parents=True, exist_ok=True)
        # A copy, since a view would bring the whole checkpoint with it.
        copies = repro.with_tensors(state, _copied)
        torch.save({"state": copies, "inputs": call.inputs} | more, folder / "repro.pt")
        blank = "CASE: dict[str, Any] = {"
        filled = blank + "\n " + pprint.pformat(case, width=100, sort_dicts=False)[1:]
        text = Path(repro.__file__).read_text(encoding="utf-8").replace(blank + "}", filled, 1)
        (script := folder / "repro.py").write_text(text, encoding="utf-8")
        return script


def _copied(tensor: torch.Tensor) -> torch.Tensor:
    copy = tensor.detach().clone()
    is_parameter = isinstance(tensor, torch.nn.Parameter)
    return torch.nn.Parameter(copy, tensor.requires_grad) if is_parameter else copy


def reproduces(script: Path) -> bool:
    ran = subprocess.run(
        [sys.executable, script], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False
    )
    return b"WRONG: " in ran.stdout
