"""Holds `import` and `serve` to their targets on a generated store. Exits 1 if one is missed.

It needs about 7 GB of disk in the temporary folder.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from multiprocessing import Pool
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener

from generated_runs import generate
from processes import status_bytes

ROOT = Path(__file__).parents[1]
PROGRAM = ROOT / "build/bin/torchgauge"
RUNS, SERIES, REQUESTS = 1000, 1000, 60
MAX_IMPORT_S, MAX_P95_MS, MAX_PAGE_MS, MAX_MEGABYTES = 180, 100, 1000, 300
# What a tenth of the data may save: half of a request's time, or so many milliseconds.
MAX_SAVED_MS = 20
TOKEN = "benchmark"
fetch = build_opener(ProxyHandler({})).open


def write_part(file: Path, numbers: range) -> Path:
    with file.open("w") as lines:
        for document in generate(RUNS, SERIES, numbers):
            print(json.dumps(document, separators=(",", ":")), file=lines)
    return file


def import_seconds(db: Path, files: list[Path]) -> float:
    start = time.monotonic()
    subprocess.run([PROGRAM, "import", *files, "--db", db], check=True, stdout=subprocess.DEVNULL)
    seconds = time.monotonic() - start
    size = sum(file.stat().st_size for file in files)
    print(f"{db.name}: imports {size / 1e9:.2f} GB in {seconds:.0f} s", end="")
    print(f", to {db.stat().st_size / 1e9:.2f} GB")
    return seconds


def get(url: str) -> Any:
    with fetch(url) as reply:
        return json.load(reply)


def milliseconds(request: Request) -> float:
    start = time.monotonic()
    with fetch(request) as reply:
        reply.read()
    return 1000 * (time.monotonic() - start)


def time_requests(api: str) -> dict[str, float]:
    """The 95th percentile of what each page asks for, over random runs and series."""
    luck = random.Random(1)
    runs = [run["id"] for run in get(f"{api}runs?limit=1000")["runs"]]
    series = [one["series_id"] for one in get(f"{api}series?limit=1000")["series"]]
    routes: dict[str, Callable[[], str]] = {
        "server": lambda: "",
        "metrics": lambda: "",
        "overview": lambda: f"days={luck.choice([7, 30, 90])}",
        "results": lambda: f"run={luck.choice(runs)}",
        "compare": lambda: "base={}&head={}&limit=100&order=finding".format(*luck.sample(runs, 2)),
        "series": lambda: f"q=model-{luck.randrange(80)}",
        "history": lambda: f"series={luck.choice(series)}&metric=latency_ms",
        "case": lambda: f"run={luck.choice(runs)}&series={luck.choice(series)}",
        "runs": lambda: f"branch=main&offset={luck.randrange(len(runs) - 50)}",
        "changes": lambda: "limit=100",
    }
    headers = {"Accept-Encoding": "gzip, deflate, br"}
    return {
        route: statistics.quantiles(
            [
                milliseconds(Request(f"{api}{route}?{query()}", headers=headers))
                for _ in range(REQUESTS)
            ],
            n=20,
        )[-1]
        for route, query in routes.items()
    }


def time_pages(url: str) -> dict[str, float]:
    """The slowest of five loads of each page, in a fresh browser context."""
    series = get(f"{url}api/v1/series")["series"][0]["series_id"]
    last = f"generated-{RUNS - 1}"
    queries = [
        "overview",
        "results",
        f"compare&base=latest~1&head={last}",
        f"history&series={series}",
        f"case&run={last}&series={series}",
        "runs",
    ]
    pages = {f"{url}?page={query}": query.split("&")[0] for query in queries}
    output = subprocess.check_output(["node", "benchmarks/page_load.mjs", *pages], cwd=ROOT / "web")
    return {pages[page]: max(loads) for page, loads in json.loads(output).items()}


def measure(db: Path) -> tuple[dict[str, float], bool]:
    start = time.monotonic()
    command = [str(PROGRAM), "serve", "--db", str(db), "--port", "0"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TORCHGAUGE_TOKEN": TOKEN}
    ) as server:
        try:
            assert server.stdout is not None
            url = server.stdout.readline().split()[-1]
            print(f"{db.name}: serves after {time.monotonic() - start:.1f} s")
            requests, pages = time_requests(url + "api/v1/"), time_pages(url)
            body = json.dumps(next(generate(RUNS, SERIES, range(RUNS, RUNS + 1)))).encode()
            upload = milliseconds(
                Request(url + "api/v1/runs", body, {"Authorization": f"Bearer {TOKEN}"})
            )
            peak = status_bytes(server.pid, "VmHWM") / 1e6
        finally:
            server.terminate()
    for title, times in {"requests, 95th percentile": requests, "pages, slowest": pages}.items():
        print(
            f"{db.name}: {title}:", ", ".join(f"{name} {ms:.0f} ms" for name, ms in times.items())
        )
    print(
        f"{db.name}: one more run uploads in {upload:.0f} ms; the peak is {peak:.0f} MB",
        flush=True,
    )
    return requests, max(requests.values()) < MAX_P95_MS and max(
        pages.values()
    ) < MAX_PAGE_MS and peak < MAX_MEGABYTES


def main() -> int:
    with tempfile.TemporaryDirectory() as name, Pool(2) as pool:
        folder = Path(name)
        parts = [
            range(RUNS * start // 100, RUNS * end // 100)
            for start, end in [(0, 45), (45, 90), (90, 100)]
        ]
        files = pool.starmap(write_part, [(folder / f"{part.start}.jsonl", part) for part in parts])
        seconds = import_seconds(folder / "whole.db", files)
        whole, met = measure(folder / "whole.db")
        import_seconds(folder / "tenth.db", files[-1:])
        tenth, _ = measure(folder / "tenth.db")
    scales = all(
        whole[route] - tenth[route] <= max(whole[route] / 2, MAX_SAVED_MS) for route in whole
    )
    return 0 if met and scales and seconds < MAX_IMPORT_S else 1


if __name__ == "__main__":
    sys.exit(main())
