"""ferry.copy beside PyTorch and CuPy between NumPy and the GPU, and the cost of a small call."""

import functools
import subprocess
import sys
from typing import Any

import cupy
import numpy as np
import torch

import ferry
from timing import check, compare, report, seconds

N = 512


def upload(name: str, src: np.ndarray[Any, Any]) -> None:
    ours, tensor = (torch.zeros(src.shape, device="cuda") for _ in range(2))
    theirs = cupy.zeros(src.shape, cupy.float32)
    peers = {
        "PyTorch copy_": lambda: tensor.copy_(torch.from_numpy(src)),
        "PyTorch, cuda() first": lambda: tensor.copy_(torch.from_numpy(src).cuda()),
        "CuPy": lambda: cupy.copyto(theirs, cupy.asarray(src)),
    }
    compare(name, lambda: ferry.copy(ours, src), peers, wait=torch.cuda.synchronize)
    check(torch.equal(ours, tensor))


def download(volume: np.ndarray[Any, Any]) -> None:
    tensor = torch.from_numpy(volume).cuda()
    array, ours, theirs = cupy.from_dlpack(tensor), np.ones_like(volume), np.ones_like(volume)
    peers = {
        "PyTorch": lambda: torch.from_numpy(theirs).copy_(tensor),
        "CuPy": lambda: array.get(out=theirs),
    }
    compare("down", lambda: ferry.copy(ours, tensor), peers, wait=torch.cuda.synchronize)
    check(np.array_equal(ours, volume))


def new_arrays(volume: np.ndarray[Any, Any]) -> None:
    """The manual's edit of .cuda() and .cpu().numpy(), where each call allocates its result."""
    tensor, wait = torch.from_numpy(volume).cuda(), torch.cuda.synchronize

    def up() -> Any:
        return torch.from_dlpack(ferry.asarray(volume))

    def down() -> Any:
        return ferry.asarray(tensor).numpy()

    compare("up, new", up, {"PyTorch cuda()": lambda: torch.from_numpy(volume).cuda()}, wait=wait)
    compare("down, new", down, {"PyTorch cpu()": lambda: tensor.cpu().numpy()}, wait=wait)
    check(torch.equal(up(), tensor) and np.array_equal(down(), volume))


def small_transfers() -> None:
    src = np.random.default_rng(1).random(8192, np.float32)
    back, tensor = np.zeros_like(src), torch.zeros(src.shape, device="cuda")
    ours, from_src, from_back = ferry.zeros(src.shape, "f4"), *map(torch.from_numpy, (src, back))
    for name, dst in (("a ferry.Array", ours), ("a tensor", tensor)):
        up, down = (functools.partial(ferry.copy, *pair) for pair in ((dst, src), (back, dst)))
        for way, own, other in (
            (f"up, into {name}", up, lambda: tensor.copy_(from_src)),
            (f"down, from {name}", down, lambda: from_back.copy_(tensor)),
        ):
            rounds = [[seconds(action, batch=200) for action in (own, other)] for _ in range(9)]
            ours_took, theirs_took = np.median(rounds, axis=0)
            report("peers", ours_took, theirs_took, f"32 KiB {way}", "PyTorch")
        back.fill(0)
        ferry.copy(dst, 0)
        up()
        down()
        check(np.array_equal(back, src))


def small_calls(bench: str) -> None:
    printed = subprocess.run([bench, "calls"], capture_output=True, text=True, check=True).stdout
    rows = [line.split("\t") for line in printed.splitlines() if line.startswith("calls")]
    in_c = {row[4]: float(row[2]) * 1e-3 for row in rows}
    src = np.random.default_rng(1).random(1024, np.float32)
    for way, name, dst in [
        ("host", "NumPy", np.zeros_like(src)),
        ("up", "ferry.Array", ferry.zeros(1024, "f4")),
        ("up", "PyTorch", torch.zeros(1024, device="cuda")),
        ("up", "CuPy", cupy.zeros(1024, "f4")),
    ]:
        own = seconds(lambda dst=dst: ferry.copy(dst, src), batch=3000)  # type: ignore[misc]
        check(np.array_equal(ferry.asarray(dst).numpy(), src))
        print(f"# 4 KiB into {name}: {own * 1e6:.2f} us, and {in_c[way] * 1e6:.2f} us in C")
    own = seconds(lambda: ferry.empty((N, N, N), "f4"), batch=1000)
    print(f"# ferry.empty of 512 MiB in a loop: {own * 1e6:.2f} us")


def main(bench: str) -> None:
    random = np.random.default_rng(1)
    parent = random.random((N + 8, N + 8, N + 8), np.float32)
    volume = parent[:N, :N, :N].copy()
    upload("up", volume)
    upload("transposed up", volume.T)
    upload("cropped up", parent[4:-4, 4:-4, 4:-4])
    upload("int16 to float up", random.integers(-2048, 2048, volume.shape, np.int16))
    download(volume)
    new_arrays(volume)
    small_transfers()
    small_calls(bench)


if __name__ == "__main__":
    main(sys.argv[1] if len(sys.argv) > 1 else "build/bin/ferry_bench")
