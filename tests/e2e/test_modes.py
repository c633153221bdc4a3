"""`prefill` and `decode`, with the real workers."""

import json

import pytest

from architectures import WINDOW, short_bfloat16_case
from checkpoints import assert_matches, load_oracle
from program import share_of_limit, statuses, value

MODES = {"mode": "prefill,decode", "save_outputs": "out"}
SHORT = {"batch_size": 2, "prompt_tokens": WINDOW - 2, "new_tokens": WINDOW}


def measured(result):
    return {name for name, estimate in result["metrics"].items() if estimate}


def test_the_cpp_backends_match_transformers_and_have_each_modes_metrics(gauge, llama3):
    results = gauge.results(model=llama3, **MODES)
    for result in results:
        assert_matches(load_oracle(llama3), result)
    _, prefill, _, decode = results
    of_prompt = {"ttft_ms", "ttft_speedup", "prompt_tokens_per_s", "matrix_rate_percent"}
    of_steps = {"tpot_ms", "tpot_speedup", "tokens_per_s", "bandwidth_percent"}
    assert measured(prefill) & (of_prompt | of_steps) == of_prompt
    assert measured(decode) & (of_prompt | of_steps) == of_steps
    assert (prefill["new_tokens"], prefill["accuracy"]["positions"]) == (0, 1)
    assert value(decode, "tpot_ms") == pytest.approx(value(decode, "latency_ms") / 32)
    assert decode["predicted"]["latency_ms"] == pytest.approx(32 * decode["predicted"]["tpot_ms"])
    assert [
        [one["stage"] for one in result["ledger"]["stages"]] for result in (prefill, decode)
    ] == [
        ["start", "load", "prefill", "peak"],
        ["start", "load", "prefill", "decode", "peak"],
    ]


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["prefill", "decode"])
def test_the_real_inductor_matches_transformers(gauge, plain, mode):
    case = MODES | {"mode": mode, "backend": "inductor", "baseline": "inductor", "profile": True}
    (result,) = gauge.results(model=plain, **case, **SHORT)
    assert_matches(load_oracle(plain), result)
    assert (result["options"]["compiler"], value(result, "graph_breaks")) == ("inductor", 0)
    events = json.loads((gauge.folder / result["trace"]).read_text())["traceEvents"]
    assert any(event["name"].startswith("## Call CompiledFxGraph") for event in events)


@pytest.mark.parametrize("architecture", ["whisper", "gpt_oss", "gemma3"])
def test_an_encoder_experts_and_a_window_outlast_the_rewind(gauge, tiny, architecture):
    gauge.plant("replays", "eager")
    model = tiny(architecture)
    for result in gauge.results(model=model, backend="eager", device="cpu", **MODES, **SHORT):
        assert_matches(load_oracle(model), result)
        assert result["accuracy"]["follows_experts"] == (architecture == "gpt_oss")


def test_a_decode_sample_holds_no_prefill(gauge, llama3):
    gauge.plant("watch", "eager")  # It writes a line for each prefill.
    (result,) = gauge.results(model=llama3, backend="eager", mode="decode")
    prefills = (gauge.folder / "fault").read_text().splitlines()
    assert len(prefills) == result["sampling"]["launches"]


@pytest.mark.parametrize(
    ("mode", "fault"), [("prefill", "nan"), ("decode", "cache_shift"), ("decode", "writes_once")]
)
def test_a_planted_fault_fails_accuracy(gauge, llama3, mode, fault):
    gauge.plant(fault, "eager")
    assert statuses(gauge.results(model=llama3, backend="eager", mode=mode, code=1)) == [
        "fail_accuracy"
    ]


def test_only_the_package_runs_where_its_calls_are_counted(gauge, llama3):
    """The profiler is a witness apart from the backend's own count."""
    activations = []
    for result in gauge.results(model=llama3, mode="decode", profile=True):
        events = json.loads((gauge.folder / result["trace"]).read_text())["traceEvents"]
        names = [event["name"] for event in events]
        assert (names.count("prefill"), names.count("decode")) == (0, 7)
        activations.append(sum(name.startswith("aten::silu") for name in names))
    layers = json.loads((llama3 / "config.json").read_text())["num_hidden_layers"]
    assert activations == [7 * layers, 0]


def dry_run(gauge, model, *words, **settings):
    return gauge.json("run", "--dry-run", *words, model=model, device="cpu", **settings)["cases"]


def test_what_a_backend_cannot_do_is_a_skip_with_the_reason(gauge, plain):
    (case,) = dry_run(gauge, plain, backend="executorch", mode="decode")
    assert "executorch has no decode mode" in case.values()
    listed, _ = gauge(
        "run",
        dry_run=True,
        model=plain,
        device="cuda",
        mode="prefill",
        backend="eager",
        cudagraphs=True,
    )
    assert "cudagraphs replays decode steps, and prefill has none" in listed


def test_the_plans_of_the_two_add_up_to_that_of_generate(gauge, plain):
    work = {"model": plain, "hardware": "a100", "tensor_parallel": 1, "new_tokens": "8,9"}
    cases = gauge.json("plan", mode="prefill,decode,generate", **work)["cases"]
    times = {(case["mode"], case["new_tokens"]): case["degrees"][0] for case in cases}
    prefill, decode, generate = times["prefill", 0], times["decode", 8], times["generate", 9]
    assert (prefill["tpot_ms"], decode["ttft_ms"]) == (None, None)
    assert prefill["latency_ms"] + decode["latency_ms"] == pytest.approx(generate["latency_ms"])
    assert decode["memory"]["cache_bytes"] == generate["memory"]["cache_bytes"]


@pytest.mark.parametrize(
    ("words", "work"),
    [
        ("prefill", ["prefill", 1000, 0]),
        ("decode", ["decode", 1000, 128]),
        ("decode --prompt-length 40 --decode-length 3", ["decode", 40, 3]),
        ("generate", ["generate", 128, 64]),
    ],
)
def test_pytorchs_flags_choose_the_mode_and_its_lengths(gauge, plain, words, work):
    flags = ["--performance", "--inference", "--inductor", "--hf-inference-mode", *words.split()]
    (case,) = dry_run(gauge, plain, *flags)
    assert [case[name] for name in ("mode", "prompt_tokens", "new_tokens")] == work


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--hf-inference-mode encode", "does not time an encoder alone"),
        ("--hf-inference-mode prefill --decode-length 3", "needs --hf-inference-mode decode"),
        ("--prompt-length 40", "needs --hf-inference-mode prefill or decode"),
    ],
)
def test_pytorchs_flags_are_refused_where_they_would_do_nothing(gauge, plain, words, cause):
    assert cause in gauge("run", *words.split(), model=plain, code=2)[1]


@pytest.mark.slow
def test_the_one_position_of_a_prefill_does_not_fail_by_chance(gauge):
    case = short_bfloat16_case("llama") | {"mode": "prefill", "backend": "aot_inductor"}
    models = [case | {"name": f"seed-{seed}", "seed": seed} for seed in range(60)]
    (gauge.folder / "seeds.yaml").write_text(json.dumps({"models": models}))
    results = gauge.results("seeds.yaml", baseline="aot_inductor", code=None)
    print(f"the worst of {len(results)} at {max(map(share_of_limit, results)):.0%} of its limit")
    assert set(statuses(results)) == {"pass"}
