"""Checks torchgauge on this machine's GPU. It builds nothing and needs no network. The active
Python needs the build's torch, transformers, pytest and pytest-xdist.

  1, backends       Llama-3.2-1B's dimensions on all four backends, with and without cudagraphs
  2, architectures  every architecture at a small size, and the planted faults
  3, limits         the bandwidth target at 8B, telemetry, memory and out-of-memory
  4, training       BERT and Llama under amp, with and without cudagraphs, and the planted faults
  5, models         a hybrid, torchao's schemes, each attention, and the time of each token

Name the stages to run, or none for all. Each stands alone, and writes STAGE.json after every step.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from gpu_stage import BUILD, Facts, Stage

MIN_BANDWIDTH_PERCENT = 70
LLAMA_1B = ("configs/offline.yaml", "--model=llama-3.2-1b-dimensions")
LLAMA_8B = ("configs/gpu-check.yaml",)
GRAPHS = "--variants=" + json.dumps({"graphs": {"cudagraphs": True}})
MODES = ("generate", "forward")


def alone(backend: str) -> tuple[str, ...]:
    """With few threads, since it runs beside others."""
    return f"--backend={backend}", f"--baseline={backend}", "--threads=2"


def backends(stage: Stage) -> None:
    case = (*LLAMA_1B, "--prompt-tokens=128", "--new-tokens=32", "--max-time=0")
    both_modes = "--mode=" + ",".join(MODES)
    # This one also writes the weights, which the others then share.
    stage.run("eager forward", *case, *alone("eager"), "--mode=forward", GRAPHS)
    # Compiling takes most of the time, so these go side by side, and only their verdicts count.
    runs = {"eager generate": (*alone("eager"), "--mode=generate", GRAPHS)}
    for mode in MODES:
        runs[f"transformers {mode}"] = (*alone("transformers"), f"--mode={mode}")
        runs[f"aot_inductor {mode}"] = (*alone("aot_inductor"), f"--mode={mode}", GRAPHS)
        runs[f"inductor {mode}"] = (*alone("inductor"), f"--mode={mode}")
        if not stage.rehearsal:
            runs[f"inductor {mode} graphs"] = (*runs[f"inductor {mode}"], "--cudagraphs")
    stage.side_by_side({name: (*case, *flags) for name, flags in runs.items()})
    # On a quiet card, with the same threads so that the packages serve.
    timed = ("--backend=eager,aot_inductor,transformers", "--threads=2", both_modes, GRAPHS)
    stage.run("figures", *case, *timed, keep=True, optional=True)


def architectures(stage: Stage) -> None:
    # A CPU has no graphs to record, and compiles too slowly for every architecture.
    every = "test_gpu.py::test_an_architecture_passes_with_and_without_graphs"
    if stage.rehearsal:
        every = "test_architectures.py::test_an_architecture_gives_transformers_logits"
    stage.test(
        every,
        "test_planted_faults.py",
        "test_explain.py::test_the_time_goes_to_operators_with_their_modules_and_calls",
        "test_gpu.py::test_prefill_and_decode_pass_and_decode_replays",
        "test_gpu.py::test_experts_are_recorded_in_bfloat16",
        "test_gpu.py::test_inductor_replays_one_graph_past_a_sliding_window",
        "test_gpu.py::test_a_dynamic_package_takes_a_single_token",
    )


def target(results: list[Facts], metric: str, least: float) -> Facts:
    """One that could not be measured, or whose measurement was disturbed, is not met."""
    own = next((one for one in results if one["backend"] == "aot_inductor"), {})
    valid = own.get("status") == "pass" and not own["disturbed"]
    valid = valid and not (own["telemetry"] or {}).get("other_processes")
    estimate = own.get("metrics", {}).get(metric)
    met = bool(valid and estimate and estimate["value"] >= least)
    return {"metric": metric, "least": least, "measured": estimate, "met": met}


def limits(stage: Stage) -> None:
    case = (*LLAMA_8B, *(["--cudagraphs=false", "--new-tokens=8"] if stage.rehearsal else []))
    tests = stage.in_background(
        stage.test,
        "test_gpu.py::test_times_memory_and_telemetry_are_there",
        "test_gpu.py::test_a_cache_past_the_cards_memory_is_oom_with_the_sizes_and_the_suite_goes_on",
        "test_gpu.py::test_tf32_is_off_unless_asked_for_in_timing_and_checking_alike",
        "test_measuring.py::test_metrics_follow_from_the_raw_samples",
        "test_failures.py::test_a_dying_worker_costs_only_its_own_cases",
    )
    stage.run("eager", *case, *alone("eager"))
    stage.side_by_side({name: (*case, *alone(name)) for name in ("aot_inductor", "inductor")})
    tests.result()

    stage.forget_limits()
    results = stage.run("bandwidth", *case, *alone("aot_inductor"), keep=True)
    stage.hold_to(target(results, "bandwidth_percent", MIN_BANDWIDTH_PERCENT))
    # Dynamo traces 32 layers again in each launch, for which there may be no time left.
    if results := stage.run("against inductor", *case, "--threads=2", keep=True, optional=True):
        stage.hold_to(target(results, "speedup", 1))


def training(stage: Stage) -> None:
    case = ("--mode=train", "--dtype=amp", "--max-time=0", "--min-launches=2", "--threads=2")
    shape = ("--batch-size=2", "--prompt-tokens=32") if stage.rehearsal else ()
    bert = ("configs/pytorch.yaml", "--model=BertForMaskedLM", *case, *shape)
    llama = (*LLAMA_1B, *case, *shape, "--amp-dtype=bfloat16", "--optimizer=sgd")
    tests = stage.in_background(stage.test, "test_training.py", "test_own_module.py")
    untimed = ("--backend=inductor", "--steps=accuracy")
    runs = {"bert": (*bert, *untimed), "llama": (*llama, *untimed)}
    if not stage.rehearsal:
        runs["bert graphs"] = (*runs["bert"], "--cudagraphs")
    stage.side_by_side(runs)
    tests.result()
    stage.run("figures", *bert, GRAPHS, keep=True, optional=True)


def models(stage: Stage) -> None:
    stage.test(
        "test_gpu.py::test_a_hybrid_passes_with_and_without_graphs",
        "test_gpu.py::test_a_quantised_model_passes",
        "test_hybrids.py::test_a_hybrid_gives_transformers_logits",
        "test_quantization.py",
        "test_attention.py",
        "test_token_times.py",
    )


STAGES = {one.__name__: one for one in (backends, architectures, limits, training, models)}


def find_device() -> str:
    # In a process of its own, since this one must not stay on the card.
    ask = (
        "import torch; torch.cuda.is_available() and print('rocm' if torch.version.hip else 'cuda')"
    )
    found = subprocess.run([sys.executable, "-c", ask], stdout=subprocess.PIPE, text=True)
    return found.stdout.strip() or sys.exit(
        f"gpu-check: {sys.executable} has no torch that sees a GPU; --rehearse needs none"
    )


def main() -> bool:
    parser = argparse.ArgumentParser(
        "gpu-check", description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("stages", nargs="*", metavar="STAGE")
    parser.add_argument("--output", type=Path, default=Path("gpu-findings"), metavar="DIR")
    parser.add_argument("--minutes", type=float, default=8, help="the most that a stage takes")
    parser.add_argument("--rehearse", action="store_true", help="on the CPU, at small sizes")
    flags = parser.parse_args()
    numbered = {str(number): name for number, name in enumerate(STAGES, 1)}
    wanted = [numbered.get(word, word) for word in flags.stages] or list(STAGES)
    if unknown := set(wanted) - STAGES.keys():
        parser.error(f"there is no stage {min(unknown)}; choose from {', '.join(STAGES)}")
    device = "cpu" if flags.rehearse else find_device()
    os.environ |= {"HF_HUB_OFFLINE": "1", "KIT_PYTHON": sys.executable}
    os.environ |= {"TORCHGAUGE_BUILD": str(BUILD), "TORCHGAUGE_TEST_DEVICE": device}

    passed = True
    for name in wanted:
        with Stage(name, device, flags.output.resolve(), 60 * flags.minutes) as stage:
            if stage.doctor():
                STAGES[name](stage)
        passed &= stage.passed()
    return passed


if __name__ == "__main__":
    sys.exit(not main())
