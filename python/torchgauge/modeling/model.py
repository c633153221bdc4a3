"""A model with no weights, and the same with a checkpoint's weights mapped into it."""

import contextlib
import re
from collections.abc import Callable, Sequence
from typing import Any

import torch
from safetensors.torch import load_file
from torch.fx.node import map_aggregate
from torch.nn.modules.module import register_module_parameter_registration_hook
from torch.overrides import TorchFunctionMode
from transformers import AttentionInterface

from torchgauge.messages import ModelFiles
from torchgauge.modeling import config, encoder_decoder, private_api, quantization
from torchgauge.modeling.checkpoint import checkpoint_files
from torchgauge.protocol import ModelError, PrivateApiError, UnsupportedError

LARGE_ELEMENTS = 1 << 20


def dtype_of(files: ModelFiles) -> torch.dtype:
    dtype: torch.dtype = getattr(torch, files["dtype"])
    return dtype


def compute_dtype(files: ModelFiles) -> torch.dtype:
    dtype: torch.dtype = getattr(torch, files["autocast"] or files["dtype"])
    return dtype


def autocast(files: ModelFiles, device: torch.device) -> contextlib.AbstractContextManager[Any]:
    if files["autocast"] is None:
        return contextlib.nullcontext()
    return torch.autocast(device.type, getattr(torch, files["autocast"]))


def _on_meta(_module: Any, _name: str, weight: torch.nn.Parameter) -> Any:
    return weight if weight.is_meta else torch.nn.Parameter(weight.to("meta"), weight.requires_grad)


class LargeOnMeta(TorchFunctionMode):
    """Some layers fill a parameter before they register it, which is too late to save memory."""

    def __torch_function__(
        self, function: Any, types: Any, args: Sequence[Any] = (), kwargs: Any = None
    ) -> Any:
        if function in (torch.empty, torch.zeros, torch.ones, torch.full, torch.rand, torch.randn):
            unfilled = function(*args, **(kwargs or {}) | {"device": "meta"})
            if unfilled.numel() >= LARGE_ELEMENTS:
                return unfilled
        return function(*args, **kwargs or {})


def _unweighted(parsed: Any, model_class: Any, dtype: torch.dtype) -> Any:
    build = private_api.from_config.get(model_class)
    with register_module_parameter_registration_hook(_on_meta):
        # Where a large tensor turns out to be no parameter, the model is built again.
        with contextlib.suppress(RuntimeError), LargeOnMeta():
            model = build(parsed, dtype=dtype)
            held = [one for module in model.modules() for one in vars(module).values()]
            if not any(torch.is_tensor(one) and one.is_meta for one in [*model.buffers(), *held]):
                return model
        return build(parsed, dtype=dtype)


def _with_its_attention(files: ModelFiles, training: bool) -> Any:
    parsed, model_class = config.parse(files, training)
    if not files["attention"]:
        return _unweighted(parsed, model_class, dtype_of(files))
    name, known = private_api.attention.get(parsed), {"eager", *AttentionInterface()}
    if name not in known:
        names = ", ".join(sorted(one for one in known if one.isidentifier()))
        raise ModelError(f'--attention: transformers has no "{name}"; it has {names}')
    try:
        return _unweighted(parsed, model_class, dtype_of(files))
    except (ImportError, ValueError) as error:  # The model has been built with its default.
        raise UnsupportedError(f"{files['attention']} attention cannot run: {error}") from error


def skeleton(files: ModelFiles, device: torch.device, training: bool = False) -> Any:
    """Parameters are on the meta device. Buffers are real, since no checkpoint holds most."""
    model = _with_its_attention(files, training)
    for name, tensor in model.state_dict(keep_vars=True).items():
        if any(re.search(part, name) for part in private_api.float32_modules.get(model) or ()):
            tensor.data = tensor.data.float()
    for module in model.modules():
        for name, buffer in module.named_buffers(recurse=False):
            setattr(module, name, buffer.to(device))
    return model.train() if training else model.eval().requires_grad_(False)


def checked_skeleton(files: ModelFiles) -> Any:
    """On the CPU. Whatever transformers raises is the config's fault."""
    try:
        return skeleton(files, torch.device("cpu"))
    except (ModelError, MemoryError, PrivateApiError):
        raise
    except Exception as error:
        raise ModelError(f"{files['config_place']}: {type(error).__name__}: {error}") from error


def traceable(model: Any) -> Any:
    """Dynamic RoPE reads the positions' values, but changes nothing within the model's length."""
    for module in model.modules():
        if "rope_type" in vars(module):  # One, or one for each type of layer.
            module.rope_type = map_aggregate(
                module.rope_type, lambda kind: "default" if kind == "dynamic" else kind
            )
    return model


def max_positions(parsed: Any) -> int | None:
    if known := encoder_decoder.of(parsed):
        return known.max_positions
    positions = getattr(parsed.get_text_config(decoder=True), "max_position_embeddings", None) or -1
    return positions if positions > 0 else None


def weights_of(model: Any) -> dict[str, torch.Tensor]:
    """What a checkpoint holds. A tied tensor has its first name alone."""
    first_names: dict[torch.Tensor, str] = {}
    for name, tensor in model.state_dict(keep_vars=True).items():
        if not tensor.is_floating_point() and not quantization.is_a_part(model, name):
            raise ModelError(f'the tensor "{name}": weights of {tensor.dtype} are not implemented')
        first_names.setdefault(tensor, name)
    return {name: tensor for tensor, name in first_names.items()}


def matrices_of(model: Any) -> dict[str, torch.Tensor]:
    """Those that tokens are multiplied by, but for the head."""
    return {
        f"{path}.{name}": weight
        for path, module in model.named_modules()
        if not isinstance(module, torch.nn.Embedding)
        and module is not model.get_output_embeddings()
        for name, weight in module.named_parameters(recurse=False)
        if weight.dim() > 1 and not name.endswith("bias")
    }


def with_weights(model: Any, make: Callable[[str, torch.Tensor], torch.Tensor]) -> Any:
    """Puts what `make` gives for each name and weight in its place, and keeps ties."""
    values = {
        tensor: torch.nn.Parameter(make(name, tensor), tensor.requires_grad)
        for name, tensor in weights_of(model).items()
    }
    named = model.state_dict(keep_vars=True).items()
    model.load_state_dict({name: values.get(old, old) for name, old in named}, assign=True)
    return model


def as_stored(files: ModelFiles, device: torch.device, training: bool = False) -> Any:
    """A skeleton whose weights are its checkpoint's tensors, which a quantised one has in parts."""
    model = skeleton(files, device, training)
    return quantization.split(model, files["quantize"], device) if files["quantize"] else model


def load(files: ModelFiles, device: torch.device, training: bool = False) -> Any:
    """The model over a checkpoint that `inspect` found mappable, or that `write_weights` made."""
    stored: dict[str, torch.Tensor] = {}
    for file in checkpoint_files(files):
        stored |= load_file(file, device=str(device))
    return with_weights(
        as_stored(files, device, training), lambda name, _: quantization.aligned(stored[name])
    )
