"""`run_tool.py` with the real Torch-TensorRT, but with no TensorRT and no GPU under it.

Its settings, decompositions, lowering passes, converter validators, partitioner, `save` and `load`
all run. Its converters do not: an "engine" here is a file with the lowered graph, which PyTorch
runs. Each compile adds a line to engines.jsonl in the working folder.
"""

import contextlib
import importlib.machinery
import importlib.util
import json
import operator
import os
import runpy
import sys
import tempfile
import types
from pathlib import Path
from unittest import mock

import torch

TOOLS = Path(__file__).parents[2] / "python"


class Names(type):
    """A class with every attribute, each of them another such class."""

    def __getattr__(cls, name):
        if name.startswith("__"):
            raise AttributeError(name)
        setattr(cls, name, Names(name, (), {"__init__": lambda *_, **__: None}))
        return getattr(cls, name)


def import_front_end():
    version = runpy.run_path(
        Path(importlib.util.find_spec("torch_tensorrt").origin).with_name("_version.py")
    )
    tensorrt = types.ModuleType("tensorrt")
    tensorrt.__spec__ = importlib.machinery.ModuleSpec("tensorrt", None)
    tensorrt.__file__, tensorrt.__path__ = __file__, []
    tensorrt.__version__ = version["__tensorrt_version__"]
    names = Names("tensorrt", (), {})
    # Its names are also those of a submodule, which is looked for under each of these.
    names.tensorrt = names.tensorrt_rtx = names
    names.Dims.MAX_DIMS = 8  # The one value that a validator reads.
    tensorrt.__getattr__ = lambda name: getattr(names, name)
    sys.modules["tensorrt"] = tensorrt

    vars(torch._C).setdefault("_CudaDeviceProperties", object)
    torch.cuda.current_device = lambda: 0
    torch.cuda.get_device_capability = lambda *_: (9, 0)
    torch.cuda.mem_get_info = lambda *_: (1, 1)
    # It does without its C++ libraries, which link TensorRT, where it finds none.
    is_file = os.path.isfile
    with mock.patch(
        "os.path.isfile", lambda path: "libtorchtrt" not in str(path) and is_file(path)
    ):
        return importlib.import_module("torch_tensorrt")


@torch.library.custom_op("mock_tensorrt::execute", mutates_args=())
def execute(inputs: list[torch.Tensor], path: str) -> list[torch.Tensor]:
    """Like an engine, this takes only the shapes of its optimization profile."""
    graph, profile = torch.load(path, weights_only=False)
    for tensor, (least, most) in zip(inputs, profile, strict=True):
        sizes = zip(least, tensor.shape, most, strict=True)
        assert all(low <= size <= high for low, size, high in sizes), (tensor.shape, least, most)
    return [output.clone() for output in torch.utils._pytree.tree_leaves(graph(*inputs))]


def shape_range(spec):
    if isinstance(spec.shape, dict):
        return tuple(spec.shape["min_shape"]), tuple(spec.shape["max_shape"])
    return tuple(spec.shape), tuple(spec.shape)


class Engine(torch.nn.Module):
    """Takes the place of `convert_module`, and of what that returns."""

    def __init__(self, graph, inputs, settings, **_):
        super().__init__()
        registry = sys.modules["torch_tensorrt.dynamo._compiler"].CONVERTERS
        calls = [node for node in graph.graph.nodes if node.op.startswith("call_")]
        self.record = {
            "dtypes": sorted({str(getattr(node.meta.get("val"), "dtype", "")) for node in calls}),
            "unconverted": sorted({str(node.target) for node in calls if node not in registry}),
            "settings": {name: one for name, one in vars(settings).items() if type(one) is bool},
        }
        with tempfile.NamedTemporaryFile(suffix=".engine", dir=".", delete=False) as file:
            torch.save((graph, [shape_range(one) for one in inputs]), file)
        self.path = file.name

    def setup_engine(self):
        pass

    def set_output_tensors_as_unowned(self, _):
        pass


def inline_engines(module, *_, **__):
    """Calls `execute` where Torch-TensorRT would call its runtime, and records what is left."""
    graph, engines, in_pytorch = module.graph, [], []
    for node in list(graph.nodes):
        if not node.op.startswith("call_") or node.target is operator.getitem:
            continue
        engine = module.get_submodule(node.target) if node.op == "call_module" else None
        if not isinstance(engine, Engine):
            in_pytorch.append(str(node.target))
            continue
        engines.append(engine.record)
        values = node.meta["val"]
        with graph.inserting_before(node):
            call = torch.ops.mock_tensorrt.execute.default
            result = graph.call_function(call, (list(node.args), engine.path))
            result.meta["val"] = values
            if len(values) == 1:
                result = graph.call_function(operator.getitem, (result, 0))
                result.meta["val"] = values[0]
            else:
                for item in node.users:
                    item.meta["val"] = values[item.args[1]]
        node.replace_all_uses_with(result)
        graph.erase_node(node)
    with Path("engines.jsonl").open("a") as file:
        print(json.dumps({"engines": engines, "in_pytorch": in_pytorch}), file=file)
    return module


if __name__ == "__main__":
    with contextlib.redirect_stdout(sys.stderr):  # Standard output is for replies.
        import_front_end()
    importlib.import_module("torch_tensorrt.dynamo._compiler").convert_module = Engine
    importlib.import_module("torch_tensorrt.dynamo._exporter").inline_trt_modules = inline_engines
    sys.path[0] = str(TOOLS)
    runpy.run_path(str(TOOLS / "run_tool.py"), run_name="__main__")
