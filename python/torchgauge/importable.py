"""Lists all the code that this Python could import, without importing any."""

import importlib.util
import pkgutil
import re
import site
import sys
import sysconfig
from pathlib import Path

HOOKS = {"sitecustomize", "usercustomize"}


def _editable_names(packages: Path) -> set[str]:
    """These may be served by a finder of their own, from no folder of `sys.path`."""
    names = set()
    for origin in packages.glob("*.dist-info/direct_url.json"):
        if re.search(rb'"editable":\s*true', origin.read_bytes()):
            names.add(origin.parent.name.partition("-")[0])
            for listed in origin.parent.glob("top_level.txt"):
                names.update(listed.read_text(encoding="utf-8").split())
    return names


def _names_in(folder: Path) -> set[str]:
    names = {module.name for module in pkgutil.iter_modules([str(folder)])}
    # A package needs no __init__.py, but a folder of data is none.
    for pattern in ("*/*.py", "*/*/__init__.py"):
        names |= {file.relative_to(folder).parts[0] for file in folder.glob(pattern)}
    return names


def _places_of(name: str) -> list[Path]:
    try:
        spec = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return []
    if spec is None:
        return []
    if archive := getattr(spec.loader, "archive", None):
        return [Path(archive)]
    places = spec.submodule_search_locations or filter(None, [spec.origin])
    return [Path(place) for place in places if Path(place).exists()]


def _sites() -> list[str]:
    return site.getsitepackages() + ([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])


def find_modules() -> tuple[dict[str, list[str]], list[str]]:
    """Where each is, and the names of those that are no plain installs."""
    standard = Path(sysconfig.get_path("stdlib"))
    # The first is the folder of torchgauge's own tools.
    folders = [Path(one) for one in sys.path[1:] if standard not in (Path(one), Path(one).parent)]
    folders += [Path(one) for one in _sites()]
    names = HOOKS.union(*map(_names_in, folders), *map(_editable_names, folders)) - {"torchgauge"}
    modules = {name: found for name in names if name.isidentifier() and (found := _places_of(name))}
    installs = {folder for folder in folders if any(folder.glob("*.dist-info"))}
    return {name: list(map(str, places)) for name, places in modules.items()}, sorted(
        name
        for name, (place, *_) in modules.items()
        if name in sys.modules or place.is_file() or place.parent not in installs
    )


def start_up_lines() -> list[str]:
    files = [file for folder in _sites() for file in Path(folder).glob("*.pth")]
    texts = [file.read_text(encoding="utf-8", errors="replace") for file in files]
    lines = {line for text in texts for line in text.splitlines()}
    return sorted(line for line in lines if line.startswith(("import ", "import\t")))
