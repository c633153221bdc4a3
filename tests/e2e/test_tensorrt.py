"""The tensorrt backend through Torch-TensorRT's real front end. mock_tensorrt.py has the limits."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from architectures import WINDOW, WITH_CPP_MODEL, WITHOUT_CPP_MODEL
from checkpoints import greedy_logits, load_oracle
from program import BUILD, ROOT
from python_tools import SHARED, model_files

BATCH, PROMPT_TOKENS, NEW_TOKENS = 2, WINDOW + 3, 4
GRAPHS = {
    "encoder": {"tokens": None, "capacity": None, "max_tokens": None},
    "forward": {"tokens": PROMPT_TOKENS, "capacity": None, "max_tokens": None},
    "step": {
        "tokens": None,
        "capacity": PROMPT_TOKENS + NEW_TOKENS - 1,
        "max_tokens": PROMPT_TOKENS,
    },
}


@pytest.fixture(scope="module")
def front_end():
    """A folder with the Torch-TensorRT for this torch, or else with the newest before it."""
    major, minor = map(int, torch.__version__.split(".")[:2])
    folder = BUILD / f"torch-tensorrt/{sys.implementation.cache_tag}-torch-{major}.{minor}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        # Moved into place whole, since pip may be interrupted and tests run side by side.
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            staged = Path(scratch) / "packages"
            install = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", staged]
            packages = [f"torch-tensorrt<{major}.{minor + 1}", "dllist", "psutil"]
            subprocess.run([*install, "--only-binary=:all:", *packages], check=True)
            if not folder.exists():
                staged.rename(folder)
    return folder


class Backend:
    """Asks the Python tools what the runner would, since the runner wants a GPU for this one."""

    def __init__(self, front_end, folder, checkpoint, tf32=False, offload=False):
        self.front_end, self.folder, self.offload = front_end, folder, offload
        config = json.loads((checkpoint / "config.json").read_text())
        self.shared = SHARED | {
            "model": model_files(config, checkpoint),
            "device": "cpu",
            "threads": 1,
        }
        self.shared["numerics"] = {"tf32": tf32, "deterministic": False}

    def ask(self, tool, *requests):
        process = subprocess.run(
            [sys.executable, ROOT / "tests/e2e/mock_tensorrt.py", tool],
            input="".join(json.dumps(self.shared | request) + "\n" for request in requests),
            cwd=self.folder,
            env=os.environ | {"PYTHONPATH": str(self.front_end)},
            capture_output=True,
            text=True,
        )
        replies = [json.loads(line) for line in process.stdout.splitlines()]
        results = [reply["result"] for reply in replies if "result" in reply]
        assert len(results) == len(requests), process.stderr[-4000:]
        return results

    def rewrite_weights(self, dtype):
        """As the runner has it done for a checkpoint that cannot be mapped as it is."""
        self.shared["model"]["dtype"] = dtype
        self.ask("worker", {"op": "write_weights", "seed": 0, "output": "model.safetensors"})
        self.shared["model"]["checkpoint"] = str(self.folder)

    def compile(self, *roles, batch=BATCH):
        """Returns each role's package, and the settings that its one engine was built with."""
        jobs = [
            {"target": "tensorrt", "offload_to_cpu": self.offload, "output": f"{role}.pt2"}
            | {"graph": GRAPHS[role] | {"role": role, "batch_size": batch}}
            for role in roles
        ]
        replies = self.ask("compile", *jobs)
        records = (self.folder / "engines.jsonl").read_text().splitlines()
        packages, settings = {}, {}
        for role, reply, record in zip(roles, replies, map(json.loads, records), strict=True):
            assert record["in_pytorch"] == []
            (engine,) = record["engines"]
            assert engine["unconverted"] == []
            # TensorRT has none, and the validators let it through.
            assert "torch.float64" not in engine["dtypes"]
            packages[role], settings[role] = reply | {"path": f"{role}.pt2"}, engine["settings"]
        return packages, settings


def assert_gives_transformers_logits(backend, packages, checkpoint):
    oracle = load_oracle(checkpoint)
    torch.manual_seed(0)
    prompt = torch.randint(1, 300, (BATCH, PROMPT_TOKENS))
    inputs, features, encoder = {"input_ids": prompt}, None, []
    if "encoder" in packages:
        frames = 2 * oracle.config.max_source_positions
        audio = {"input_features": torch.randn(BATCH, oracle.config.num_mel_bins, frames)}
        inputs, features = {"decoder_input_ids": prompt} | audio, "features"
        encoder = [packages["encoder"]]
        save_file(audio, backend.folder / features)

    load = {"op": "load", "input_ids": prompt.tolist(), "features": features}
    load["dimensions"] = {"inputs": [{"name": "input_features"}] if features else []}
    _, forward, _, generate = backend.ask(
        "runtimes.tensorrt",
        load | {"mode": "forward", "new_tokens": 0, "packages": [*encoder, packages["forward"]]},
        {"op": "capture", "output": "forward", "experts": None},
        load
        | {"mode": "generate", "new_tokens": NEW_TOKENS, "packages": [*encoder, packages["step"]]},
        {"op": "capture", "output": "generate", "experts": None},
    )
    assert (forward["compiled_calls"], generate["compiled_calls"]) == (1, NEW_TOKENS)
    with torch.no_grad():
        expected = {
            "forward": oracle(**inputs).logits,
            "generate": greedy_logits(oracle, inputs, NEW_TOKENS),
        }
    found = {mode: load_file(backend.folder / mode)["logits"] for mode in expected}
    torch.testing.assert_close(found, expected, atol=2e-4, rtol=0)


def test_a_sliding_window_model_is_one_engine_with_our_settings(front_end, tmp_path, tiny):
    backend = Backend(front_end, tmp_path, tiny("mistral"), tf32=False, offload=True)
    packages, settings = backend.compile("forward", "step")
    for given in settings.values():
        assert given["disable_tf32"]
        assert given["offload_module_to_cpu"]
        assert given["require_full_compilation"]
        # The pass that drops the mask acts on a GPU's kernel, so no logits here would show it.
        assert not given["attn_bias_is_causal"]
    assert_gives_transformers_logits(backend, packages, tiny("mistral"))


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_CPP_MODEL | WITHOUT_CPP_MODEL)
def test_each_model_type_is_one_engine(front_end, tmp_path, tiny, name):
    backend = Backend(front_end, tmp_path, tiny(name), tf32=True, offload=False)
    if name in ("gemma3", "gpt_neox", "mixtral"):
        backend.rewrite_weights("float32")
    encoder = ["encoder"] if name == "whisper" else []
    packages, settings = backend.compile(*encoder, "forward", "step")
    for given in settings.values():
        assert not given["disable_tf32"]
        assert not given["offload_module_to_cpu"]
    assert_gives_transformers_logits(backend, packages, tiny(name))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_half_precision_is_one_engine_for_a_batch_of_one(front_end, tmp_path, tiny, dtype):
    backend = Backend(front_end, tmp_path, tiny("llama"))
    backend.rewrite_weights(dtype)
    packages, _ = backend.compile("forward", "step", batch=1)
    assert [package["results"][0]["dtype"] for package in packages.values()] == [dtype, dtype]
