"""Copies a repaired wheel to a folder, with the licence of each library that it holds.

Arguments: the wheel, the conda environments of the tools and of its Python, and the folder.
"""

import json
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

DEBIAN = Path("/usr/share/doc")
COMMON = Path("/usr/share/common-licenses")
STATIC_PACKAGES = {"expat", "cuda-cudart-static_linux-64"}


class Licence(NamedTuple):
    package: str
    expression: str  # SPDX
    files: list[Path]


def conda_licences(tools: Path, bundled: set[str]) -> Iterator[Licence]:
    unclaimed = set(bundled)
    for path in sorted(tools.glob("conda-meta/*.json")):
        package = json.loads(path.read_text())
        own = bundled & {file.removeprefix("lib/") for file in package["files"]}
        if own or package["name"] in STATIC_PACKAGES:
            unclaimed -= own
            folder = Path(package["extracted_package_dir"], "info", "licenses")
            files = [file for file in folder.rglob("*") if file.is_file()]
            yield Licence(f"{package['name']}-{package['version']}", package["license"], files)
    if unclaimed:
        sys.exit(f"No package holds {', '.join(unclaimed)}, so its licence is unknown")


def other_licences(root: Path, python: Path) -> Iterator[Licence]:
    if b"fftw-3" in next(root.rglob("libferry.so*")).read_bytes():
        fftw = [DEBIAN / "libfftw3-dev/copyright", COMMON / "GPL-2", COMMON / "GPL-3"]
        yield Licence("fftw", "GPL-2.0-or-later", fftw)
    segyio = [DEBIAN / "libsegyio-dev/copyright", COMMON / "LGPL-3", COMMON / "GPL-3"]
    yield Licence("segyio", "LGPL-3.0-or-later", segyio)
    packages = next(python.glob("lib/python3.*/site-packages"))
    yield Licence("nanobind", "BSD-3-Clause", list(packages.glob("nanobind-*/**/LICENSE")))
    yield Licence("robin-map", "MIT", list(packages.rglob("tsl/robin_map.h")))


def add(root: Path, licences: list[Licence]) -> None:
    info = next(root.glob("*.dist-info"))
    lines = []
    for licence in licences:
        if not licence.files:
            sys.exit(f"{licence.package} has no licence file")
        (info / "licenses" / licence.package).mkdir(parents=True)
        for file in licence.files:
            shutil.copy(file, info / "licenses" / licence.package)
            lines.append(f"License-File: {licence.package}/{file.name}\n")
    terms = sorted({"MIT", *(licence.expression for licence in licences)})
    expression = " AND ".join(f"({term})" if " " in term else term for term in terms)
    metadata = info / "METADATA"
    header = f"License-Expression: {expression}\n{''.join(lines)}"
    metadata.write_text(metadata.read_text().replace("License-Expression: MIT\n", header, 1))


def main(wheel: Path, tools: Path, python: Path, destination: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.executable, "-m", "wheel", "unpack", "-d", folder, wheel], check=True)
        root = next(Path(folder).iterdir())
        # auditwheel has put a hash into each name.
        bundled = {re.sub(r"-[0-9a-f]{8}\b", "", file.name) for file in root.glob("*.libs/*")}
        add(root, [*conda_licences(tools, bundled), *other_licences(root, python)])
        subprocess.run([sys.executable, "-m", "wheel", "pack", "-d", destination, root], check=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
