"""torchao's schemes. A checkpoint and a package take a quantised weight as its plain parts."""

import functools
import importlib
import math
from typing import Any

import torch

from torchgauge.messages import Quantize, QuantizedWeights
from torchgauge.modeling import private_api
from torchgauge.protocol import UnsupportedError

# A router's choice turns on small differences, and Mamba multiplies by `dt_proj`'s weight itself.
LEFT_ALONE = {"gate", "router", "dt_proj"}
INT4_GROUPS = (128, 64, 32)
ALIGNMENT = 16  # The CPU's int8 kernel crashes on a weight that has less.
INT4_ROWS = 16
INT4_GPU_ROW = 1024  # A row is padded to a multiple of this.


def _int4_group(inputs: int) -> int:
    return next(size for size in INT4_GROUPS if inputs % size == 0)


def int4_bytes_on_a_gpu(shape: torch.Size) -> int:
    """For a machine that may have none. Each group has a scale and a zero point, in bfloat16."""
    entries = shape[0] * math.ceil(shape[1] / INT4_GPU_ROW) * INT4_GPU_ROW
    return entries // 2 + 4 * entries // _int4_group(shape[1])


def _int4(inputs: int, dtype: torch.dtype, device: torch.device) -> Any:
    settings = {"group_size": _int4_group(inputs)}
    if device.type == "cpu":
        return private_api.int4_for_cpu(**settings)
    if dtype != torch.bfloat16:
        raise UnsupportedError("on a GPU, int4_weight's kernel takes bfloat16 alone")
    # This packing's kernel is in torch itself. The default one needs a further package.
    schemes = importlib.import_module("torchao.quantization")
    return schemes.Int4WeightOnlyConfig(int4_packing_format="tile_packed_to_4d", **settings)


def _linear(weight: torch.Tensor, bias: Any = None) -> torch.nn.Linear:
    layer = torch.nn.Linear(weight.shape[1], weight.shape[0], bias=False, device="meta")
    layer.weight, layer.bias = torch.nn.Parameter(weight, requires_grad=False), bias
    return layer


def quantized(weight: torch.Tensor, scheme: Quantize) -> Any:
    schemes = importlib.import_module("torchao.quantization")
    if scheme == "int4_weight":
        settings = _int4(weight.shape[1], weight.dtype, weight.device)
    else:
        settings = {
            "int8_weight": schemes.Int8WeightOnlyConfig,
            "int8_dynamic": schemes.Int8DynamicActivationInt8WeightConfig,
            "float8_weight": schemes.Float8WeightOnlyConfig,
        }[scheme]()
    settings.set_inductor_config = False  # Or the case would compile with settings of torchao's.
    layer = _linear(weight)
    schemes.quantize_(layer, settings)
    if not hasattr(layer.weight, "__tensor_flatten__"):
        raise UnsupportedError(f"torchao has no {scheme} for a weight of {list(weight.shape)}")
    return layer.weight


def aligned(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.clone() if tensor.itemsize == 1 and tensor.data_ptr() % ALIGNMENT else tensor


def parts_of(weight: Any) -> dict[str, torch.Tensor]:
    return {name: getattr(weight, name) for name in weight.__tensor_flatten__()[0]}


@functools.cache
def _blank(shape: torch.Size, dtype: torch.dtype, device: torch.device, scheme: Quantize) -> Any:
    with private_api.FakeTensorMode():
        return quantized(torch.empty(shape, dtype=dtype, device=device), scheme)


class SplitLinear(torch.nn.Module):
    """A quantised layer whose parameters are its weight's parts."""

    def __init__(self, layer: torch.nn.Linear, scheme: Quantize, device: torch.device) -> None:
        super().__init__()
        self.shape, self.bias, self.scheme = layer.weight.shape, layer.bias, scheme
        blank = _blank(self.shape, layer.weight.dtype, device, scheme)
        self.kind, (self.names, self.settings) = type(blank), blank.__tensor_flatten__()
        for name, part in parts_of(blank).items():
            empty = torch.empty(part.shape, dtype=part.dtype, device="meta")
            self.register_parameter(name, torch.nn.Parameter(empty, requires_grad=False))

    @property
    def weight(self) -> Any:
        parts = {name: getattr(self, name) for name in self.names}
        return self.kind.__tensor_unflatten__(parts, self.settings, self.shape, None)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.linear(x, self.weight, self.bias)

    def with_weight(self, weight: torch.Tensor) -> torch.nn.Linear:
        return _linear(weight, self.bias)

    def dequantized(self) -> torch.Tensor:
        weight = self.weight
        if self.scheme != "int4_weight":
            return torch.as_tensor(weight.dequantize()).to(weight.dtype)
        # Only its kernel can read the packing.
        identity = torch.eye(self.shape[1], dtype=weight.dtype, device=weight.device)
        return torch.nn.functional.linear(identity, weight).T.contiguous()


def _is_chosen(path: str, layer: Any, scheme: Quantize) -> bool:
    if type(layer) is not torch.nn.Linear or LEFT_ALONE & {*path.split(".")}:
        return False
    fits = layer.in_features % INT4_GROUPS[-1] == 0 and layer.out_features % INT4_ROWS == 0
    return fits or scheme != "int4_weight"


def split(model: Any, scheme: Quantize, device: torch.device) -> Any:
    """Replaces a skeleton's linear layers, but for its head."""
    head = model.get_output_embeddings()
    for path, layer in list(model.named_modules()):
        if layer is not head and _is_chosen(path, layer, scheme):
            model.set_submodule(path, SplitLinear(layer, scheme, device))
    if not split_layers(model):
        raise UnsupportedError(f"{model.config.model_type} has no nn.Linear that {scheme} takes")
    return model


def split_layers(model: Any) -> list[tuple[str, SplitLinear]]:
    return [(path, one) for path, one in model.named_modules() if isinstance(one, SplitLinear)]


def is_a_part(model: Any, name: str) -> bool:
    return isinstance(model.get_submodule(name.rpartition(".")[0]), SplitLinear)


def joined(model: Any) -> Any:
    """As torchao's `quantize_` leaves a model, which is what its users run and compile."""
    for path, layer in split_layers(model):
        model.set_submodule(path, layer.with_weight(layer.weight))
    return model


def count(model: Any) -> QuantizedWeights:
    layers = [layer for _, layer in split_layers(model)]
    return {
        "layers": len(layers),
        "parameters": sum(layer.shape.numel() for layer in layers),
        "bytes": sum(getattr(layer, name).nbytes for layer in layers for name in layer.names),
    }
