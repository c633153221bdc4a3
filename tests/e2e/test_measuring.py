import itertools
import math
import statistics

import pytest

from program import DEVICE, value

# Student's t for a 95% interval from four launches.
T_3 = 3.182446305


def test_sides_alternate_with_the_idle_one_suspended(gauge, llama3):
    gauge.plant("watch", "all")
    eager, _ = gauge.results(model=llama3, mode="forward")
    runs = [line.split() for line in (gauge.folder / "fault").read_text().splitlines()]
    processes = list(dict.fromkeys((backend, pid) for backend, pid, *_ in runs))
    assert [backend[0] for backend, _ in processes] == list("eaae")  # In opposite orders.
    assert {tuple(others) for _, _, *others in runs} == {("T",)}

    second = [(backend, pid) for backend, pid, *_ in runs if (backend, pid) in processes[2:4]]
    turns = [len(list(turn)) for _, turn in itertools.groupby(second)][2:]  # After the warm-ups.
    size = eager["samples"][0]["iterations"]
    rounds = sum(sample["launch"] == 1 for sample in eager["samples"])
    assert turns == [size] + [2 * size] * (rounds - 1) + [size]  # A, BB, AA, ..., A


def test_metrics_follow_from_the_raw_samples(gauge, plain):
    # A run that happens to stop on its precision has a wider interval than Student's.
    eager, compiled = gauge.results(
        model=plain, mode="generate", batch_size=3, min_launches=4, precision=0
    )
    assert compiled["baseline_samples"] == eager["samples"]
    ratios = {}
    for own, base in zip(compiled["samples"], eager["samples"], strict=True):
        assert (own["launch"], own["round"]) == (base["launch"], base["round"])
        ratios.setdefault(own["launch"], []).append(
            math.log(base["latency_ms"] / own["latency_ms"])
        )
    centres = [statistics.median(launch) for launch in ratios.values()]
    mean, reach = statistics.mean(centres), T_3 * statistics.stdev(centres) / 2
    assert compiled["metrics"]["speedup"] == pytest.approx(
        {"value": math.exp(mean), "low": math.exp(mean - reach), "high": math.exp(mean + reach)}
    )
    assert eager["metrics"]["speedup"] is None
    for result in (eager, compiled):
        latency_ms = value(result, "latency_ms")
        assert value(result, "tpot_ms") == pytest.approx(
            (latency_ms - value(result, "ttft_ms")) / 31
        )
        assert value(result, "tokens_per_s") == pytest.approx(3 * 32 / latency_ms * 1000)
        assert result["metrics"]["prompt_tokens_per_s"] is None
        assert (result["metrics"]["peak_device_bytes"] is None) == (DEVICE == "cpu")
        assert value(result, "load_s") > 0


def test_a_planted_delay_lands_in_the_right_metric_of_the_right_side(gauge, llama3):
    gauge.plant("slow", "aot_inductor")
    _, compiled = gauge.results(model=llama3, mode="generate", new_tokens=5)
    assert value(compiled, "ttft_ms") >= 60
    assert value(compiled, "tpot_ms") >= 20
    assert value(compiled, "speedup") < 1
    assert value(compiled, "ttft_speedup") < 1 > value(compiled, "tpot_speedup")


def test_peak_memory_counts_what_is_kept_and_not_what_warm_up_freed(gauge, llama3):
    def peak_mib(fault):
        gauge.plant(fault, "eager")
        (result,) = gauge.results(model=llama3, mode="forward", backend="eager")
        return value(result, "peak_host_bytes") / 2**20

    usual = peak_mib("none")
    assert peak_mib("leak") == pytest.approx(usual + 500e6 / 2**20, abs=32)
    assert peak_mib("hoard") == pytest.approx(usual, abs=32)
