"""Gets a model's files through huggingface_hub, whose cache, token and offline settings hold."""

import contextlib
import functools
import json
import time
from pathlib import Path, PurePosixPath
from typing import Any

from huggingface_hub import errors, hf_hub_download, snapshot_download
from huggingface_hub.utils.tqdm import tqdm

from torchgauge.messages import Fetch, FetchReply, FetchTokenizer, Tokenizer
from torchgauge.protocol import ModelError, progress

SINGLE = "model.safetensors"
INDEX = "model.safetensors.index.json"
PROGRESS_PERIOD_S = 1.0
LOG_IN = "run `hf auth login` or set HF_TOKEN"
TOKENIZER_FILES = [
    *("*token*", "*vocab*", "*.model", "*.spm", "*.bpe", "*.codes", "merges.txt", "dict.txt"),
    *("normalizer.json", "tekken.json", "emoji.json", "byte_maps.json", "word_*.json"),
]
NO_TOKENIZER_FILES = ["*/*", "*.safetensors", "*.bin", "*.pt", "*.onnx"]


class DownloadProgress(tqdm):
    """Reports to the runner, in place of drawing a bar."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs | {"disable": True})  # type: ignore[no-untyped-call]
        self.file = kwargs.get("desc", "")
        self.reported_at = 0.0

    def update(self, n: float | None = 1) -> None:
        self.n += n or 0
        if self.total and time.monotonic() - self.reported_at > PROGRESS_PERIOD_S:
            self.reported_at = time.monotonic()
            size = f"{self.total / 2**20:.1f} MiB"
            progress(f"downloading {self.file}: {self.n / self.total:.0%} of {size}")


def download(model: str, file: str, revision: str | None, offline: bool = False) -> Path:
    return Path(
        hf_hub_download(
            model, file, revision=revision, local_files_only=offline, tqdm_class=DownloadProgress
        )
    )


def download_weights(model: str, commit: str, folder: Path) -> None:
    """Takes only the checkpoint's own files: repositories often hold a second copy."""
    if not (folder / INDEX).exists():
        try:
            download(model, SINGLE, commit)
            return
        except errors.RemoteEntryNotFoundError:
            pass
    try:
        index = json.loads(download(model, INDEX, commit).read_bytes())
    except errors.RemoteEntryNotFoundError as error:
        raise ModelError(
            f"{model} has no {SINGLE} and no {INDEX}; only safetensors are read"
        ) from error
    for shard in sorted(set(index["weight_map"].values())):
        # The worker refuses a shard outside the folder, and names it.
        if PurePosixPath(shard).name == shard:
            download(model, shard, commit)


def download_tokenizer(source: Tokenizer) -> Path:
    """No other tool has the token, so the one that tokenizes finds these files in the cache."""
    model, commit = source["model"], source["revision"]
    snapshot = functools.partial(
        snapshot_download,
        model,
        revision=commit,
        allow_patterns=TOKENIZER_FILES + (["*.py"] if source["trusted"] else []),
        ignore_patterns=NO_TOKENIZER_FILES,
    )
    try:
        return Path(str(snapshot()))
    except Exception as error:
        # With the Hub out of reach, the cached tokenizer serves, unless it is known to be partial.
        with contextlib.suppress(errors.LocalEntryNotFoundError):
            folder = Path(str(snapshot(local_files_only=True)))
            if any(folder.glob("*token*")):
                return folder
        cause = explain(error, model, commit)
        raise ModelError(f"a text prompt needs the model's tokenizer: {cause}") from error


def explain(error: Exception, model: str, revision: str | None) -> str:
    if isinstance(error, errors.GatedRepoError):
        return (
            f"{model} is gated: accept its terms at https://huggingface.co/{model}, then {LOG_IN}"
        )
    if isinstance(error, errors.RevisionNotFoundError):
        return f'{model} has no revision "{revision}"'
    if isinstance(error, errors.RepositoryNotFoundError):
        return f"{model} was not found on the Hub, nor as a folder; if it is private, {LOG_IN}"
    if isinstance(error, errors.HFValidationError):
        return f"{model} is neither a folder here nor a Hub id such as owner/name"
    if isinstance(error, errors.RemoteEntryNotFoundError):
        return f"{model} was not found, or lacks a file: {error.response.url}"
    cause = error.__cause__ or error
    if isinstance(cause, errors.HfHubHTTPError):
        code = cause.response.status_code
        likely = "; it may be unknown, gated or private" if code in (401, 403, 404) else ""
        return f"{model} is not in the cache, and the Hub answered HTTP {code}{likely}"
    first_line = str(cause).strip().partition("\n")[0]
    return f"{model} is not in the cache, and the Hub cannot be reached: {first_line}"


def handle(request: Fetch | FetchTokenizer) -> FetchReply:
    if request["op"] == "fetch_tokenizer":
        folder = download_tokenizer(request["tokenizer"])
        return {"folder": str(folder), "revision": folder.name}
    model, revision = request["model"], request["revision"]
    try:
        folder = download(model, "config.json", revision, request["offline"]).parent
        # The snapshot folder's name is the commit, and the other files must come from the same.
        if request["weights"]:
            download_weights(model, folder.name, folder)
        if request["code"]:
            snapshot_download(model, revision=folder.name, allow_patterns="*.py")
    except (errors.HfHubHTTPError, errors.EntryNotFoundError, errors.HFValidationError) as error:
        raise ModelError(explain(error, model, revision)) from error
    return {"folder": str(folder), "revision": folder.name}
