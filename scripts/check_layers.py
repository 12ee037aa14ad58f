"""Checks the layers that docs/architecture.md describes. The argument is the source tree's root."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Each folder of src, with those directly below it.
BELOW = {
    "view": [],
    "formula": ["view"],
    "plan": ["formula"],
    "system": ["view"],
    "backend": ["plan", "system"],
    "runtime": ["backend"],
    "transfer": ["runtime"],
    "blocks": ["transfer"],
    "verbs": ["blocks"],
    "filters": ["verbs"],
    "launch": ["verbs"],
    "pipeline": ["verbs"],
    "mex": ["launch", "pipeline"],
}
PURE_LAYERS = ["view", "formula", "plan"]
FRONT_ENDS = ["bench", "cli", "examples", "io", "matlab", "mpi", "octave", "python"]
TABLE = "backend/table.h"

SOURCE_SUFFIXES = {".c", ".h", ".cpp", ".hpp", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')
PRIVATE_NAME = re.compile(r"\b(?:(?:fy|FY|private)_\w+|(?:ferry|FERRY)_\w*_)\b(?!\s*##)")
VENDOR_HEADER = re.compile(r"cuda|cufft|nvrtc|fftw")
STATEFUL_HEADER = re.compile(r"pthread|threads|stdatomic|unistd|dlfcn|sched|time|sys/")


def usable_layers(layer: str) -> set[str]:
    return {layer}.union(*map(usable_layers, BELOW[layer]))


def resolve(root: Path, source: Path, name: str) -> str | None:
    """The included file's path from the root, or None if it is not Ferry's."""
    io = root / "io", root / "io" / "formats"
    for folder in (source.parent, root / "include", root / "src", *io, root / "cli"):
        if (folder / name).is_file():
            return os.path.relpath(folder / name, root)
    return None


def library_fault(source: str, name: str, header: str | None) -> str | None:
    layer, folder = source.split("/")[1], os.path.dirname(source)
    if header is None:
        if VENDOR_HEADER.match(name) and not folder.startswith("src/backend/"):
            return f"only a back end may include {name}"
        if STATEFUL_HEADER.match(name) and layer in PURE_LAYERS:
            return f"{layer} is pure, and may not include {name}"
        return None
    if header.startswith("include/"):
        return None
    if not header.startswith("src/") or header.split("/")[1] not in usable_layers(layer):
        return f"{header} is not below {layer}"
    is_shared = header.startswith("src/backend/common/") and folder.startswith("src/backend/")
    is_reachable = (
        header == f"src/{TABLE}" or is_shared or header.split("/")[:3] == source.split("/")[:3]
    )
    if header.startswith("src/backend/") and not is_reachable:
        return f"{header} skips {TABLE}"
    return None


def outside_fault(source: str, header: str | None) -> str | None:
    """For the public headers and the front ends."""
    top = source.split("/")[0]
    if header is None or header.startswith(f"{top}/"):
        return None
    is_public = os.path.dirname(header) == "include/ferry"
    if is_public or (header.startswith("io/") and top == "cli"):
        return None
    return f"{header} is private"


def faults_in(root: Path, path: Path) -> Iterator[str]:
    source = path.relative_to(root).as_posix()
    top, layer = source.split("/")[:2]
    if top == "src" and layer not in BELOW:
        yield f"{source}:1: src/{layer} is not a layer that {Path(__file__).name} lists"
        return
    for number, line in enumerate(path.read_text().splitlines(), 1):
        fault = None
        if include := INCLUDE.match(line):
            header = resolve(root, path, include[1])
            is_library = top == "src"
            fault = (
                library_fault(source, include[1], header)
                if is_library
                else outside_fault(source, header)
            )
        elif top in FRONT_ENDS and (name := PRIVATE_NAME.search(line)):
            fault = f"{name[0]} is private"
        if fault:
            yield f"{source}:{number}: {fault}"


def find_faults(root: Path) -> Iterator[str]:
    for top in ["include", "src", *FRONT_ENDS]:
        for path in sorted((root / top).rglob("*")):
            if path.suffix in SOURCE_SUFFIXES:
                yield from faults_in(root, path)


if __name__ == "__main__":
    sys.exit("\n".join(find_faults(Path(sys.argv[1]).resolve())) or 0)
