"""Finds the files in which a package differs from its wheel, or from its checkout's commit."""

import base64
import csv
import hashlib
import importlib.util
import os
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from torchgauge.messages import FindModified, FindModifiedReply


class _Recorded(NamedTuple):
    name: str
    digest: str
    size: int


def _recorded(record: Path, package: str) -> Iterator[_Recorded]:
    installer = record.with_name("INSTALLER")
    # conda and the distributions patch a package's libraries after it has been recorded.
    is_from_wheel = installer.exists() and installer.read_text().strip() in ("pip", "uv")
    with record.open(newline="", encoding="utf-8") as rows:
        for name, digest, size in (row for row in csv.reader(rows) if len(row) == 3):
            is_checked = not name.endswith(".pyc") if is_from_wheel else name.endswith(".py")
            if is_checked and digest and size.isdigit() and name.startswith(f"{package}/"):
                yield _Recorded(name, digest, int(size))


def _has_digest(file: Path, recorded: str) -> bool:
    algorithm, _, expected = recorded.partition("=")
    digest = hashlib.new(algorithm)
    with file.open("rb") as content:
        while block := content.read(1 << 20):
            digest.update(block)
    return expected in (
        base64.urlsafe_b64encode(digest.digest()).decode().rstrip("="),
        digest.hexdigest(),
    )


def _unlike_record(record: Path, files: list[_Recorded], memos: Path) -> list[str]:
    """Reads only what was written after the record. Slim images drop files, which is no change."""
    root, installed = record.parents[1], record.stat().st_mtime_ns
    resized, touched, stamps = [], [], hashlib.sha256()
    for file in files:
        try:
            found = os.stat(f"{root}/{file.name}")  # noqa: PTH116 - a Path takes twice as long.
        except OSError:
            continue
        if found.st_size != file.size:
            resized.append(file.name)
        elif found.st_mtime_ns > installed:
            touched.append(file)
            stamps.update(f"{file} {found.st_mtime_ns} {found.st_ctime_ns}".encode())

    # In an environment that was copied, every file is newer.
    memo = memos / hashlib.sha256(bytes(record)).hexdigest()[:32]
    if not touched:
        return resized
    with suppress(OSError, ValueError):
        stamp, *rewritten = memo.read_text().splitlines()
        if stamp == stamps.hexdigest():
            return resized + rewritten
    rewritten = [file.name for file in touched if not _has_digest(root / file.name, file.digest)]
    with suppress(OSError):
        memos.mkdir(parents=True, exist_ok=True)
        draft = memo.with_suffix(f".{os.getpid()}")
        draft.write_text("\n".join([stamps.hexdigest(), *rewritten]))
        draft.replace(memo)
    return resized + rewritten


def _uncommitted(folder: Path) -> list[str]:
    def git(*words: str) -> str:
        command = ["git", "--no-optional-locks", "-C", str(folder), *words]
        return subprocess.check_output(command, stderr=subprocess.DEVNULL, errors="replace")

    try:
        # An environment may lie inside some other project's checkout.
        git("ls-files", "--error-unmatch", "__init__.py")
        # Looking inside PyTorch's submodules takes seconds, and its build leaves files in them.
        status = git("status", "-z", "--no-renames", "-uno", "--ignore-submodules=dirty")
    except (OSError, subprocess.CalledProcessError):
        return []
    return [entry[3:] for entry in status.split("\0") if entry]


def modified_files(folder: Path, memos: Path) -> list[str]:
    for record in folder.parent.glob(f"{folder.name}-*.dist-info/RECORD"):
        if files := list(_recorded(record, folder.name)):
            return sorted(_unlike_record(record, files, memos))
    return _uncommitted(folder)


def handle(request: FindModified) -> FindModifiedReply:
    spec = importlib.util.find_spec(request["package"])
    if not spec or not spec.origin:
        return {"files": []}
    return {"files": modified_files(Path(spec.origin).parent, Path(request["memos"]))}
