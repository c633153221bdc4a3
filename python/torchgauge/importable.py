"""Lists all the code that this Python could import, without importing any."""

import importlib.util
import pkgutil
import re
import site
import sys
import sysconfig
from pathlib import Path

from torchgauge.protocol import Message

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


def describe() -> Message:
    standard = Path(sysconfig.get_path("stdlib"))
    sites = site.getsitepackages() + ([site.getusersitepackages()] if site.ENABLE_USER_SITE else [])
    # The first is the folder of torchgauge's own tools.
    folders = [Path(one) for one in sys.path[1:] if standard not in (Path(one), Path(one).parent)]
    folders += [Path(one) for one in sites]
    names = HOOKS.union(*map(_names_in, folders), *map(_editable_names, folders)) - {"torchgauge"}
    modules = {name: found for name in names if name.isidentifier() and (found := _places_of(name))}
    installs = {folder for folder in folders if any(folder.glob("*.dist-info"))}
    return {
        "modules": {name: list(map(str, places)) for name, places in modules.items()},
        "loose_modules": sorted(
            name
            for name, (place, *_) in modules.items()
            if name in sys.modules or place.is_file() or place.parent not in installs
        ),
        "start_up_lines": sorted(
            {
                line
                for folder in sites
                for file in Path(folder).glob("*.pth")
                for line in file.read_text(encoding="utf-8", errors="replace").splitlines()
                if line.startswith(("import ", "import\t"))
            }
        ),
    }
