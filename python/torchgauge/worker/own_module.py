"""A user's own module, from `FILE.py:FUNCTION`."""

import importlib.util
import random
import sys
import traceback
from pathlib import Path
from typing import Any

import numpy
import torch
from safetensors.torch import load_file, save_file

from torchgauge.messages import ModelFiles, WriteWeights
from torchgauge.modeling.checkpoint import checkpoint_files
from torchgauge.modeling.config import TINY_DROPOUT
from torchgauge.modeling.model import dtype_of
from torchgauge.protocol import ModelError, UsageError
from torchgauge.timing.call import Call, Tensors
from torchgauge.worker.module import ModuleBackend


def _returned_by(place: str) -> Any:
    file, _, name = place.rpartition(":")
    path = Path(file)
    if not path.is_file():
        raise ModelError(f"{file}: no such file")
    # As `python FILE` would, but under the file's name, so that its main part is not run.
    sys.path.insert(0, str(path.parent))
    specification: Any = importlib.util.spec_from_file_location(path.stem, path)
    code = importlib.util.module_from_spec(specification)
    sys.modules.setdefault(path.stem, code)
    try:
        specification.loader.exec_module(code)
        if not callable(getattr(code, name, None)):
            raise ModelError(f'{file}: has no function "{name}"')
        with torch.enable_grad():
            return getattr(code, name)()
    except (ModelError, MemoryError):
        raise
    except (Exception, SystemExit) as error:
        lines = [
            one.lineno for one in traceback.extract_tb(error.__traceback__) if one.filename == file
        ]
        where = f"{file}:{lines[-1]}" if lines else file
        raise ModelError(f"{where}: {type(error).__name__}: {error}") from error


def _build(files: ModelFiles, seed: int) -> Call:
    for generators in (random, numpy.random):
        generators.seed(seed)
    torch.manual_seed(seed)
    place = str(files["function"])
    match _returned_by(place):
        case (torch.nn.Module() as module, inputs):
            pass
        case other:
            raise ModelError(
                f"{place}: returns {type(other).__name__}, and must return a pair of an nn.Module "
                "and its inputs"
            )
    if hasattr(inputs, "items"):
        call = Call(module, (), dict(inputs))
    else:
        call = Call(module, tuple(inputs) if isinstance(inputs, list | tuple) else (inputs,), {})
    call.cast(dtype_of(files))
    return call


def _state(call: Call) -> Tensors:
    inputs = {f"inputs/{name}": one for name, one in call.inputs().items()}
    return dict(call.module.named_parameters()) | dict(call.module.named_buffers()) | inputs


def _shapes(tensors: Tensors) -> dict[str, torch.Size]:
    return {name: one.shape for name, one in tensors.items()}


def write_weights(request: WriteWeights) -> dict[str, object]:
    state = _state(_build(request["model"], request["seed"]))
    save_file(
        {name: one.cpu().contiguous().clone() for name, one in state.items()}, request["output"]
    )
    return {}


def _fix_dropout(module: torch.nn.Module) -> None:
    for layer in module.modules():
        name = "p" if "Dropout" in type(layer).__name__ else "dropout"
        if isinstance(rate := getattr(layer, name, None), float) and 0 < rate < 1:
            setattr(layer, name, TINY_DROPOUT)


class OwnModule(ModuleBackend):
    def load(self) -> None:
        files, training = self.request["model"], self.request["mode"] == "train"
        if self.request["training"]["activation_checkpointing"]:
            raise UsageError(
                "a module of your own has no known layers to checkpoint; call "
                "torch.utils.checkpoint in it, and drop --activation-checkpointing"
            )
        self.bound = _build(files, seed=0)
        self.model = self.bound.module.to(self.device).train(training)
        stored, state = load_file(checkpoint_files(files)[0]), _state(self.bound)
        if _shapes(stored) != _shapes(state):
            raise ModelError(
                f"{files['function']}: gives tensors of other shapes each time that it is called"
            )
        for name, tensor in state.items():
            # A copy keeps the memory format that the function chose.
            tensor.data = torch.empty_like(tensor, device=self.device).copy_(stored[name])
        if training:
            _fix_dropout(self.model)

    def module_call(self) -> Call:
        return self.bound
