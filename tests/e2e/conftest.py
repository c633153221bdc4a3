import functools
import json
import os
from pathlib import Path

import pytest

from architectures import ARCHITECTURES
from checkpoints import LLAMA3, PLAIN, write_checkpoint
from program import Torchgauge


def pytest_runtest_logreport(report):
    """For scripts/gpu-check, which must keep what it has found if its host goes away."""
    path = os.environ.get("TORCHGAUGE_TEST_REPORTS")
    has_ended = report.when == "call" or not report.passed
    if path and has_ended and "PYTEST_XDIST_WORKER" not in os.environ:
        line = {"test": report.nodeid, "outcome": report.outcome, "seconds": round(report.duration)}
        with Path(path).open("a") as reports:
            print(json.dumps(line | {"text": report.longreprtext[-8000:]}), file=reports)


@pytest.fixture(scope="session", autouse=True)
def own_turns(tmp_path_factory):
    """Or the tests that run side by side would wait for one another."""
    os.environ["TORCHGAUGE_LOCKS"] = str(tmp_path_factory.mktemp("locks"))


@pytest.fixture
def gauge(tmp_path):
    return Torchgauge(tmp_path)


@pytest.fixture(scope="session")
def llama3(tmp_path_factory):
    """Sharded and stored in bfloat16."""
    return write_checkpoint(tmp_path_factory.mktemp("llama3"), LLAMA3, "bfloat16", shards=3)


@pytest.fixture(scope="session")
def plain(tmp_path_factory):
    """One file, stored in float32."""
    return write_checkpoint(tmp_path_factory.mktemp("plain"), PLAIN, "float32", shards=1)


@pytest.fixture(scope="session")
def tiny(tmp_path_factory):
    """Gives an architecture's checkpoint, by its `model_type`."""
    return functools.cache(
        lambda name: write_checkpoint(tmp_path_factory.mktemp(name), ARCHITECTURES[name])
    )
