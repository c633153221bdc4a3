"""Looks for a fault in the uncompiled model, and then in each module compiled by itself."""

import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from torchgauge.diagnosis import repro
from torchgauge.diagnosis.calls import ModuleCall, Replay
from torchgauge.diagnosis.suspect import MakeBackend, Suspect, reproduces
from torchgauge.messages import Diagnose, DiagnoseReply, Load, SampleModules
from torchgauge.modeling import private_api
from torchgauge.protocol import progress
from torchgauge.worker import modes


def sample_modules(request: SampleModules, make_backend: MakeBackend) -> dict[str, object]:
    suspect = Suspect(request["load"], make_backend)
    call = next(suspect.calls())
    rounded = Replay(call, suspect.case).samples()
    if hasattr(suspect.model, "set_experts_implementation"):
        suspect.model.set_experts_implementation("eager")  # The others have no float64.
    with private_api.intercept(modes.InFloat64()), modes.WideConvolutions():
        golden = Replay(call, suspect.case | {"autocast": None}).samples()
    pairs = {
        f"/{path}": torch.stack([one, rounded[path]])
        for path, one in golden.items()
        if path in rounded and rounded[path].shape == one.shape
    }
    save_file(pairs, request["output"])
    return {}


def _wrong_uncompiled(suspect: Suspect, request: Diagnose) -> DiagnoseReply | None:
    trusted, whole = load_file(request["module_samples"]), next(suspect.calls())
    replay = Replay(whole, suspect.case)
    for path, own in replay.samples().items():
        if f"/{path}" not in trusted:
            continue
        golden, rounded = trusted[f"/{path}"]
        limit = repro.limit_of(repro.error_of(rounded, golden), repro.size_of(golden), suspect.case)
        if (error := repro.error_of(own, golden)) <= limit:
            continue
        call = replay.first_call_of(suspect.model.get_submodule(path)) if path else whole
        script = suspect.write_script(
            call, "eager", Path(request["folder"]), golden=golden.clone(), limit=limit
        )
        message = (
            f"With no compiler, its output is {error:.2g} from float64; {limit:.2g} is allowed."
        )
        return {"module": path, "stage": "eager", "script": str(script), "message": message}
    return None


def _stages_of(load: Load) -> list[str]:
    if load["packages"]:
        return ["export", "aot_autograd", "inductor"]
    return {
        "export": ["export"],
        "eager": ["dynamo"],
        "aot_eager": ["dynamo", "aot_autograd"],
        "inductor": ["dynamo", "aot_autograd", "inductor"],
    }.get(load["compiler"] or "", [])


def _size(module: torch.nn.Module) -> int:
    """In modules, which is what a compile's time goes by."""
    return sum(1 for _ in module.modules())


class Search:
    def __init__(self, suspect: Suspect, stages: list[str]) -> None:
        self.suspect, self.stages = suspect, stages
        self.untested: set[str] = set()

    def fault_in(self, call: ModuleCall, stage: str) -> str | None:
        progress(f"{call.path or 'the whole model'} under {stage}")
        try:
            return repro.fault_in(call.module, call.inputs, stage, self.suspect.case)
        except Exception:
            traceback.print_exc()
            self.untested.add(call.path or "the whole model")
            return None

    def innermost(self, call: ModuleCall) -> tuple[ModuleCall, str] | None:
        """What holds most of the model is slow to compile, so its parts are tried first."""
        is_large = 2 * _size(call.module) > _size(self.suspect.model)
        fault = None if is_large else self.fault_in(call, self.stages[-1])
        if not is_large and not fault:
            return None
        replay = Replay(call, self.suspect.case)
        for child in replay.children():
            if found := self.innermost(replay.first_call_of(child)):
                return found
        fault = fault or self.fault_in(call, self.stages[-1])
        return (call, fault) if fault else None

    def subsystem(self, call: ModuleCall) -> str | None:
        """PyTorch's bisector turns off parts of `torch.compile`, and knows nothing of packages."""
        case: dict[str, Any] = self.suspect.case | {"exports": False}
        progress("PyTorch's compiler bisector")
        with suppress(Exception):
            found = private_api.do_bisect(
                lambda: not repro.fault_in(call.module, call.inputs, "inductor", case)
            )
            if found and found.subsystem:
                parts = dict.fromkeys(
                    [found.subsystem, " ".join(str(found.debug_info or "").split())]
                )
                return f"{': '.join(filter(None, parts)):.300}"
        return None

    def run(self, folder: Path) -> DiagnoseReply | None:
        found = next(filter(None, map(self.innermost, self.suspect.calls())), None)
        if not found:
            return None
        call, fault = found
        earlier = ((stage, self.fault_in(call, stage)) for stage in self.stages[:-1])
        stage, first_fault = next((one for one in earlier if one[1]), (self.stages[-1], fault))
        model = self.suspect.model
        is_whole = call.module in (model, getattr(model, "base_model", None))
        vanishes = is_whole and _size(call.module) > 1
        message = f"Compiled by itself, its {first_fault}."
        if vanishes:
            message = (
                "The fault vanishes when the model is taken apart: no layer has it by itself. "
                f"In the whole, {first_fault}."
            )
        return {
            "module": call.path,
            "stage": stage,
            "subsystem": self.subsystem(call) if stage == "inductor" else None,
            "vanishes": vanishes,
            "script": str(self.suspect.write_script(call, stage, folder)),
            "message": message,
        }


def diagnose(request: Diagnose, make_backend: MakeBackend) -> DiagnoseReply:
    load = request["load"]
    suspect = Suspect(load, make_backend, request["dynamic"])
    search = Search(suspect, _stages_of(load))
    reply = _wrong_uncompiled(suspect, request)
    if not reply and search.stages:
        reply = search.run(Path(request["folder"]))
    if not reply:
        reply = {
            "vanishes": True,
            "message": "The fault vanishes when the model is taken out of its task: no module has "
            "it, and nor has one call of the whole model. It may lie in the KV cache, in the "
            "optimizer's step, or in what differs between runs.",
        }
    elif not reproduces(Path(reply["script"] or "")):
        reply["message"] += " The script does not show the fault in a process of its own."
    if search.untested:
        names = ", ".join(sorted(search.untested)[:3])
        reply["message"] += f" {len(search.untested)} could not be compiled alone, such as {names}."
    return reply
