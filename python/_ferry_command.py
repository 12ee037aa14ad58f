"""Starts the `ferry` command that pip installs. It avoids importing ferry, and with it NumPy."""

import os
import runpy
import signal
import sys


def main() -> None:
    package = os.path.join(os.path.dirname(__file__), "ferry")
    files = runpy.run_path(os.path.join(package, "_cuda_libraries.py"))["load"]()
    folders = [os.environ.get("LD_LIBRARY_PATH"), *map(os.path.dirname, files)]
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(filter(None, folders))
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and exec would pass that on
    os.execv(os.path.join(package, "bin", "ferry"), sys.argv)
