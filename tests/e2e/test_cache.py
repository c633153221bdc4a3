"""The cache as a whole: its weights, its limit, and pruning beside a run."""

import os
import shutil
import time

import pytest

from advice import EAGER, advice_in, passes, refused


@pytest.fixture
def cache(gauge):
    gauge.env["TORCHGAUGE_CACHE"] = str(gauge.folder / "cache")
    return gauge.folder / "cache"


def copies(cache):
    return sorted(cache.glob("weights/*/model.safetensors"))


def test_converted_weights_are_one_copy_which_is_mended_if_damaged(gauge, plain, cache):
    model = shutil.copytree(plain, gauge.folder / "model")
    passes(gauge, model=model, dtype="bfloat16")
    (copy,) = copies(cache)
    config = copy.with_name("config.json")
    sound = (copy.read_bytes(), config.read_text())

    (model / "model.safetensors").chmod(0o400)
    (model / "tokenizer_config.json").write_text("{}")
    times = copy.stat()
    copy.write_bytes(sound[0][:-2] + bytes([sound[0][-2] ^ 1]) + sound[0][-1:])
    os.utime(copy, ns=(times.st_atime_ns, times.st_mtime_ns))
    config.write_text("{}")
    passes(gauge, model=model.rename(gauge.folder / "moved"), dtype="bfloat16")
    assert copies(cache) == [copy]
    assert (copy.read_bytes(), config.read_text()) == sound


def test_a_run_keeps_the_cache_within_its_limit_as_it_goes(gauge, plain, cache):
    size = (plain / "model.safetensors").stat().st_size
    gauge.env["TORCHGAUGE_CACHE_SIZE"] = f"{1.5 * size / 1024:.0f}K"
    models = [f"{{model: {plain}, name: m{seed}, seed: {seed}}}" for seed in range(3)]
    (gauge.folder / "suite.yaml").write_text(f"models: [{', '.join(models)}]")
    with gauge.start("run", "suite.yaml", weights="random", **EAGER) as run:
        most = max(len(copies(cache)) for _ in run.stderr)
        run.communicate()
    assert (run.returncode, most) == (0, 2)
    listed = gauge.json("cache")
    assert [(one["model"], one["weights"]) for one in listed["weights"]] == [("m2", "random")]
    on_disk = sum(file.stat().st_size for file in cache.rglob("*") if file.is_file())
    assert on_disk == listed["bytes"] <= listed["max_bytes"]


def test_pruning_spares_what_a_run_is_using_until_it_is_killed(gauge, plain, cache):
    gauge.plant("hangs", "eager")
    with gauge.start("run", model=plain, weights="random", **EAGER) as run:
        try:
            while not (gauge.folder / "fault").exists():
                assert run.poll() is None
                time.sleep(0.05)
            assert "that a run is using" in gauge("cache", "prune", all=True)[1]
            listed = gauge.json("cache")
            assert [one["in_use"] for one in listed["weights"] + listed["scratch"]] == [True] * 2
        finally:
            run.kill()
    assert len(gauge.json("cache", "prune", max_size=0, dry_run=True)["weights"]) == 1
    assert "1 set of weights" in gauge("cache", "prune", max_size=0)[0]
    assert [file.name for file in cache.rglob("*") if file.is_file()] == ["holds.lock"]


def test_a_size_is_written_as_advised(gauge, plain, cache):
    size = refused(gauge, r"--max-size: .* such as (\S+)", "cache", "prune", max_size=20)
    assert gauge.json("cache", "prune", max_size=size)["root"] == str(cache)
    gauge.env["TORCHGAUGE_CACHE_SIZE"] = "lots"
    pattern = r"TORCHGAUGE_CACHE_SIZE: .* such as (\w+)"
    size = refused(gauge, pattern, "run", model=plain, **EAGER)
    assert advice_in(gauge("doctor", code=3)[0], pattern) == size
    gauge.env["TORCHGAUGE_CACHE_SIZE"] = size
    assert gauge.json("cache")["max_bytes"] == 20 << 30
