"""Finds NVRTC and cuFFT where the dynamic loader would not, as in pip's and conda's folders."""

import contextlib


def load() -> list[str]:
    """Returns their files. The library reports one that is missing when a call needs it."""
    files = []
    for name in ("nvrtc", "cufft"):
        with contextlib.suppress(ImportError, RuntimeError):
            from cuda.pathfinder import load_nvidia_dynamic_lib

            files.append(str(load_nvidia_dynamic_lib(name).abs_path))
    return files
