"""Finds the layers that a model repeats, which regional compilation compiles apart."""

import torch

from torchgauge.protocol import UnsupportedError


def _is_a_stack(module: torch.nn.Module) -> bool:
    if not isinstance(module, torch.nn.ModuleList | torch.nn.Sequential):
        return False
    # A Sequential is as often the parts of one layer, and a ModuleList a set of embeddings.
    is_varied = isinstance(module, torch.nn.Sequential) and len(set(map(type, module))) > 1
    return not is_varied and all(any(True for _ in layer.children()) for layer in module)


def _layers_below(path: str, module: torch.nn.Module) -> dict[str, torch.nn.Module]:
    children = {f"{path}.{name}".lstrip("."): child for name, child in module.named_children()}
    if _is_a_stack(module):
        return children
    layers: dict[str, torch.nn.Module] = {}
    for child_path, child in children.items():
        layers |= _layers_below(child_path, child)
    return layers


def repeated_layers(model: torch.nn.Module) -> dict[str, torch.nn.Module]:
    """By path, the members of each outermost list of modules."""
    if layers := _layers_below("", model):
        return layers
    raise UnsupportedError(f"regional: {type(model).__name__} has no list of layers")
