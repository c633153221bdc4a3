"""The prefill and decode tasks of the Python worker, spoken to with no runner."""

import pytest
import torch
from safetensors.torch import load_file, save_file

from architectures import SIZES, WINDOW, WITH_CPP_MODEL
from checkpoints import greedy_logits, load_oracle, write_checkpoint
from python_tools import ask, model_files

BATCH, NEW_TOKENS = 2, 6
# Decoding fills a sliding window, or starts from one that the prompt has overrun.
SHORT, LONG = WINDOW - 3, WINDOW + 3
RECURRENT = SIZES | {"model_type": "lfm2", "layer_types": ["conv", "full_attention"]}


class Case:
    """The requests of one launch, and what transformers gives for them with no cache."""

    def __init__(self, folder, config, checkpoint, mode, prompt_tokens, **load):
        folder.mkdir()
        self.folder, self.oracle = folder, load_oracle(checkpoint)
        self.steps = NEW_TOKENS if mode == "decode" else 0
        torch.manual_seed(0)
        prompt = torch.randint(1, 300, (BATCH, prompt_tokens))
        self.inputs, self.saved, features = {"input_ids": prompt}, {"input_ids": prompt}, None
        if config["model_type"] == "whisper":
            audio = {"input_features": torch.randn(BATCH, 12, 100)}
            save_file(audio, features := str(folder / "features"))
            self.inputs, self.saved = {"decoder_input_ids": prompt} | audio, self.saved | audio
        load = {"compiler": None, "inductor_configs": {}, "cudagraphs": False} | load
        load |= {"op": "load", "mode": mode, "input_ids": prompt.tolist(), "features": features}
        self.requests = [
            load | {"model": model_files(config, checkpoint), "new_tokens": self.steps},
            {"op": "sample", "iterations": 1, "core": None},
            {"op": "sample", "iterations": 2, "core": None},
            {"op": "capture", "output": str(folder / "out"), "experts": str(folder / "experts")},
            {"op": "memory", "iterations": 1, "stages": True},
        ]

    @torch.no_grad()
    def check(self, replies):
        _, first, second, captured, memory = replies
        logits = greedy_logits(self.oracle, self.inputs, self.steps + 1)
        expected = self.saved | {"logits": logits, "tokens": logits.argmax(-1)}
        torch.testing.assert_close(load_file(self.folder / "out"), expected, atol=2e-4, rtol=0)
        for evidence in (first["evidence"], second["evidence"], captured):
            assert list(evidence["tokens"].values()) == [expected["tokens"].flatten().tolist()]
        assert [name for name in second if name.endswith("_ms")] == ["latency_ms", "step_ms"]
        assert [stage for stage, held in memory.items() if held] == [
            "after_prefill",
            "after_decode",
        ][: 2 if self.steps else 1]


def test_prefill_and_decode_give_transformers_logits(tiny, tmp_path):
    models = {
        name: (WITH_CPP_MODEL[name], tiny(name))
        for name in ("gpt2", "gemma2", "gpt_oss", "whisper")
    }
    models["lfm2"] = RECURRENT, write_checkpoint(tmp_path / "lfm2", RECURRENT)
    cases = {
        (name, *work): Case(tmp_path / f"{name}{work}", *model, *work)
        for name, model in models.items()
        for work in [("prefill", 1), ("prefill", LONG), ("decode", SHORT), ("decode", LONG)]
    }
    replies = iter(ask("worker", [one for case in cases.values() for one in case.requests]))
    for case in cases.values():
        case.check([next(replies) for _ in case.requests])
    # The prompt's choices come first, and decode has kept them from its setup.
    prefill, decode = (
        load_file(cases["gpt_oss", mode, LONG].folder / "experts")["experts"]
        for mode in ("prefill", "decode")
    )
    assert decode.shape == (BATCH, LONG + NEW_TOKENS, 6)
    assert torch.equal(decode[:, :LONG], prefill)


slow = pytest.mark.slow


@pytest.mark.parametrize(
    ("name", "mode", "prompt_tokens", "cudagraphs"),
    [
        ("gemma3_text", "decode", SHORT, False),
        pytest.param("gemma3_text", "decode", SHORT, True, marks=slow),
        pytest.param("mistral", "decode", LONG, False, marks=slow),
        pytest.param("gpt_oss", "decode", LONG, False, marks=slow),
        pytest.param("whisper", "decode", LONG, False, marks=slow),
        pytest.param("gemma2", "prefill", LONG, False, marks=slow),
        pytest.param("whisper", "prefill", LONG, False, marks=slow),
    ],
)
def test_only_the_first_run_compiles_and_only_timed_steps_count(
    tiny, tmp_path, name, mode, prompt_tokens, cudagraphs
):
    load = {"compiler": "eager", "cudagraphs": cudagraphs}
    case = Case(tmp_path / "case", WITH_CPP_MODEL[name], tiny(name), mode, prompt_tokens, **load)
    replies = ask("worker", case.requests)
    case.check(replies)
    first, second = (reply["evidence"] for reply in replies[1:3])
    calls = case.steps or 1
    assert (first["compiled_calls"], second["compiled_calls"]) == (calls, 2 * calls)
    assert first["compilations"] == first["tracing"]["counts"]["graphs"] >= (2 if case.steps else 1)
    assert second["compilations"] == replies[3]["compilations"] == 0
    if cudagraphs:
        assert first["compilations"] == 2


# From the second run on, the steps count their token but write none of its keys.
LOST_WRITES = f"""
from transformers.cache_utils import StaticLayer
update, steps = StaticLayer.update, []
def forgetful(self, keys, values, *others, **options):
    if self.is_initialized and self.cumulative_length >= {LONG}:
        steps.append(self)
    if steps.count(self) <= {NEW_TOKENS}:
        return update(self, keys, values, *others, **options)
    self.cumulative_length += 1
    return self.keys, self.values
StaticLayer.update = forgetful
"""


def test_what_the_last_decode_wrote_does_not_hide_a_missing_write(tiny, tmp_path):
    case = Case(tmp_path / "case", WITH_CPP_MODEL["llama"], tiny("llama"), "decode", LONG)
    ask("worker", case.requests, LOST_WRITES)
    found = load_file(case.folder / "out")["logits"]
    errors = (found - greedy_logits(case.oracle, case.inputs, NEW_TOKENS + 1)).abs().amax((0, 2))
    assert errors[0] < 2e-4
    assert errors[1:].min() > 0.01
