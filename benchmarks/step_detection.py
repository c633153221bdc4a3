"""Holds `regressions` to its targets, beside Apache Otava and a fixed threshold.

The histories are generated. Any arguments are CSVs of `series,index,timestamp,value`, in which each
detector's findings are listed. Exits 1 if a target is missed.
"""

import csv
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from multiprocessing import Pool
from pathlib import Path

import numpy as np
from otava.analysis import compute_change_points

WATCH_SERIES = Path(__file__).parents[1] / "build/bin/watch-series"
# The rule was tuned on other seeds.
SEED = 73019
NOISE, SPIKE_RATE, STEP = 0.01, 0.01, 0.05
RUNS_AFTER, MAX_MISPLACED = 4, 2
MIN_FOUND, MAX_FALSE_PER_100K = 0.95, 1

History = list[float]
Detector = Callable[[list[History]], list[list[int]]]


@dataclass
class Trials:
    steady: list[History]
    stepped: list[History]


@dataclass
class Score:
    found: float
    false_per_100k: float


def generate(random: np.random.Generator, runs: int, noise: float, step: float = 0) -> History:
    """Student's t with 3 degrees of freedom, and spikes of 5 to 50%, of which most are slower."""
    logs = noise * random.standard_t(3, runs) / np.sqrt(3)
    spikes = np.log1p(random.uniform(0.05, 0.5, runs)) * random.choice([1, 1, 1, -1], runs)
    logs += spikes * (random.random(runs) < SPIKE_RATE)
    logs[-RUNS_AFTER:] += np.log1p(step)
    return [float(value) for value in 100 * np.exp(logs)]


def make_trials(noise: float, runs_before: tuple[int, int] = (30, 100)) -> Trials:
    random = np.random.default_rng(SEED)
    lengths = random.integers(*runs_before, 3000) + RUNS_AFTER
    return Trials(
        steady=[generate(random, 200, noise) for _ in range(5000)],
        stepped=[generate(random, runs, noise, random.choice([STEP, -STEP])) for runs in lengths],
    )


def ours(histories: list[History], key: str = "alarms") -> list[list[int]]:
    """With `alarms`, whatever any night would have confirmed, though later runs withdraw it."""
    lines = "".join(json.dumps(history) + "\n" for history in histories)
    output = subprocess.check_output([WATCH_SERIES], input=lines, text=True)
    return [json.loads(line)[key] for line in output.splitlines()]


def otava_in(history: History, p_value: float, magnitude: float) -> list[int]:
    points, _ = compute_change_points(history, max_pvalue=p_value, min_magnitude=magnitude)
    return [int(point.index) for point in points]


def otava(histories: list[History], p_value: float, magnitude: float) -> list[list[int]]:
    """It sees each history once and whole, which spares it the false alarms of earlier nights."""
    with Pool() as pool:
        return pool.map(partial(otava_in, p_value=p_value, magnitude=magnitude), histories)


def threshold_in(history: History, limit: float, holds: int) -> list[int]:
    """`holds` runs in a row are past the limit, against the median of the seven before them."""
    windows = np.lib.stride_tricks.sliding_window_view(history, 7 + holds)
    changes = windows[:, 7:] / np.median(windows[:, :7], axis=1, keepdims=True) - 1
    alarms = np.flatnonzero((changes > limit).all(axis=1) | (changes < -limit).all(axis=1)) + 7
    return [int(alarm) for alarm in alarms if alarm - 1 not in alarms]


def threshold(histories: list[History], limit: float, holds: int) -> list[list[int]]:
    return [threshold_in(history, limit, holds) for history in histories]


def score(name: str, detect: Detector, trials: Trials) -> Score:
    found = [
        any(abs(first - (len(history) - RUNS_AFTER)) <= MAX_MISPLACED for first in alarms)
        for history, alarms in zip(trials.stepped, detect(trials.stepped), strict=True)
    ]
    false, points = sum(map(len, detect(trials.steady))), sum(map(len, trials.steady))
    result = Score(sum(found) / len(found), 100_000 * false / points)
    print(f"{name}: finds {result.found:.1%} of {len(found)} steps", end=", with ")
    print(f"{result.false_per_100k:.2f} false in 100,000 of {points} points", flush=True)
    return result


def score_large_steps() -> None:
    random = np.random.default_rng(SEED)
    # Each history ends with the step's second run.
    histories = [
        generate(random, runs + RUNS_AFTER, NOISE, 0.5)[: runs + 2]
        for runs in random.integers(30, 100, 3000)
    ]
    found = sum(
        any(first >= len(history) - 2 - MAX_MISPLACED for first in alarms)
        for history, alarms in zip(histories, ours(histories), strict=True)
    )
    print(f"torchgauge: confirms {found / len(histories):.1%} of 1.5x steps by their second run")


def rivals(trials: Trials) -> list[Score]:
    scores = [
        score(f"{limit:.0%} for {holds}", partial(threshold, limit=limit, holds=holds), trials)
        for limit in (0.05, 0.04, 0.03)
        for holds in range(1, RUNS_AFTER + 1)
    ]
    for p_value, magnitude in [
        (1e-3, 0),
        (1e-9, 0.02),
        (1e-15, 0.03),
        (1e-20, 0.03),
        (1e-25, 0.03),
    ]:
        detect = partial(otava, p_value=p_value, magnitude=magnitude)
        scores.append(score(f"Otava, p {p_value:g}, at least {magnitude:.0%}", detect, trials))
    return scores


def list_findings(file: Path) -> None:
    series = defaultdict(list)
    with file.open() as rows:
        for row in csv.DictReader(rows):
            series[row["series"]].append(float(row["value"]))
    for name, values in series.items():
        # Ratios need positive values. These are moved so that their noise is about 1%.
        lift = 100 * float(np.median(np.abs(np.diff(values)))) if min(values) <= 0 else 0
        history = [value + lift for value in values]
        print(f"{file.name} {name}: torchgauge {ours([history], 'steps')[0]}", end=", ")
        print(f"Otava {otava_in(history, 1e-3, 0)}, 5% rule {threshold_in(history, 0.05, 1)}")


def main() -> int:
    for file in sys.argv[1:]:
        list_findings(Path(file))
    trials = make_trials(NOISE)
    own = score("torchgauge", ours, trials)
    score("torchgauge, after 10 to 30 runs", ours, make_trials(NOISE, (10, 30)))
    score("torchgauge, in 1.7% noise", ours, make_trials(NOISE * 3**0.5))
    score_large_steps()
    quiet = [other.found for other in rivals(trials) if other.false_per_100k < MAX_FALSE_PER_100K]
    met = own.found >= MIN_FOUND and own.false_per_100k < MAX_FALSE_PER_100K
    return 0 if met and own.found > max(quiet, default=0) else 1


if __name__ == "__main__":
    sys.exit(main())
