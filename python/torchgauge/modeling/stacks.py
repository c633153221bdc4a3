"""Finds the layers that a model repeats, which regional compilation compiles apart."""

import torch

from torchgauge.protocol import UnsupportedError


def _has_parts(module: torch.nn.Module) -> bool:
    return any(True for _ in module.children())


def _is_a_stack(module: torch.nn.Module) -> bool:
    if isinstance(module, torch.nn.Sequential):  # It is as often the parts of one layer.
        return len({type(member) for member in module if _has_parts(member)}) == 1
    return isinstance(module, torch.nn.ModuleList)


def _layers_below(path: str, module: torch.nn.Module) -> dict[str, torch.nn.Module]:
    layers: dict[str, torch.nn.Module] = {}
    is_a_stack = _is_a_stack(module)
    for name, child in module.named_children():
        child_path = f"{path}.{name}".lstrip(".")
        is_called = not isinstance(child, torch.nn.ModuleList | torch.nn.ModuleDict)
        is_a_layer = is_a_stack and is_called and _has_parts(child)
        layers |= {child_path: child} if is_a_layer else _layers_below(child_path, child)
    return layers


def repeated_layers(model: torch.nn.Module) -> dict[str, torch.nn.Module]:
    """By path, the members of each outermost list of modules."""
    layers = _layers_below("", model)
    weights = {weight for layer in layers.values() for weight in layer.parameters()}
    # A side list would leave most of the model uncompiled.
    if not layers or 3 * len(weights) < len(list(model.parameters())):
        name = type(model).__name__
        raise UnsupportedError(f"regional: {name} has no list of layers that makes up most of it")
    return layers
