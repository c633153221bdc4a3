import functools

import pytest

from architectures import FOREIGN, NATIVE
from checkpoints import LLAMA3, PLAIN, write_checkpoint
from program import Torchgauge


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
        lambda name: write_checkpoint(tmp_path_factory.mktemp(name), (NATIVE | FOREIGN)[name])
    )
