"""Generated run documents, with no more than the fields that an import needs."""

import json
import random
from datetime import datetime, timedelta


def case(model="m", status="pass", **metrics):
    return {
        "model": model,
        "backend": "aot_inductor",
        "mode": "generate",
        "device": "cpu",
        "dtype": "bfloat16",
        "batch_size": 1,
        "prompt_tokens": 128,
        "new_tokens": 64,
        "status": status,
        "metrics": {name: {"value": value} for name, value in metrics.items()},
    }


def night(number, results, branch="main", machine="ci-01", **fields):
    return {
        "schema": 1,
        "id": f"{branch}-{number}",
        "started_at": f"{datetime(2026, 1, 1) + timedelta(number):%Y-%m-%dT02:00:00Z}",
        "commit": f"{number:04d}abcd",
        "branch": branch,
        "machine": {"name": machine},
        "results": results,
    } | fields


def nights(levels, first=0, metric="latency_ms", noise=0.01, **fields):
    """`levels` has each model's true values. The noise of a night is always the same."""
    return [
        night(
            first + index,
            [
                case(
                    model,
                    **{metric: level * random.Random(f"{model}{first + index}").gauss(1, noise)},
                )
                for model, level in zip(levels, values, strict=True)
            ],
            **fields,
        )
        for index, values in enumerate(zip(*levels.values(), strict=True))
    ]


def with_tables(documents, first_slow):
    """The norm takes 20 ms more from that night on."""
    for number, document in enumerate(documents):
        (result,) = document["results"]
        total, norm = result["metrics"]["latency_ms"]["value"], 25 if number >= first_slow else 5
        result["operators"] = [
            {"name": "mm", "module": "lm_head", "kind": "extern", "calls": 1, "ms": total - norm},
            {"name": "rsqrt", "module": "norm", "kind": "kernel", "calls": 2, "ms": norm},
        ]
    return documents


def store(gauge, documents, **settings):
    (gauge.folder / "runs.jsonl").write_text("".join(json.dumps(one) + "\n" for one in documents))
    return gauge("import", "runs.jsonl", **settings)
