import itertools
import os
import signal
import subprocess
import sys
import weakref

import numpy as np
import pytest

import ferry
from support.binding import HANG_SECONDS


def reused_buffer(count, shape=(20, 30)):
    buffer = np.empty(shape, np.int16)
    for i in range(count):
        buffer[...] = np.random.default_rng(i).integers(-99, 99, shape)
        yield buffer.T


def flip(dst, src, stream):
    ferry.copy(dst, src[::-1], stream=stream)


@pytest.mark.parametrize(("depth", "pinned"), [(1, False), (4, False), (3, True)])
def test_fft_results_come_in_order(device, depth, pinned):
    results = ferry.fft.pipeline(
        reused_buffer(11), "rfftn", (32, 18), dtype="c8", depth=depth, pinned=pinned
    )
    for got, frame in zip(list(results), reused_buffer(11), strict=True):
        assert got.dtype == np.complex64
        np.testing.assert_allclose(got, np.fft.rfftn(frame, (32, 18), (0, 1)), atol=0.01)


def test_frames_may_differ_and_never_end(device):
    frames = (np.arange(n) for n in itertools.count())
    for n, got in zip(range(30), ferry.pipeline(frames, flip, dtype="f4"), strict=False):
        assert got.tolist() == list(range(n))[::-1]


def test_a_failure_comes_after_the_good_frames(device):
    def stage(dst, src, stream):
        dst[...] = 6 // int(src)

    got = []
    with pytest.raises(ZeroDivisionError):
        got.extend(ferry.pipeline([3, 2, 1, 0, 1], stage))
    with pytest.raises(TypeError, match="NoneType"):
        got.extend(ferry.pipeline([6, None], stage))
    assert got == [2, 3, 6, 1]


def test_a_stages_arrays_expire(device):
    kept = []
    list(ferry.pipeline([np.ones(3)], lambda dst, src, stream: kept.append(src)))
    with pytest.raises(ValueError, match="only during the stage"):
        kept[0].numpy()


def writes_and_returns_another(dst, src, stream):
    ferry.copy(dst, src.numpy() * 2, stream=stream)
    return src.numpy() * 9


def exports_and_returns_another(dst, src, stream):
    dst.__dlpack__()
    return src.numpy() * 2


def changes_src(dst, src, stream):
    src *= 2
    return src


@pytest.mark.parametrize(
    "stage",
    [
        lambda dst, src, stream: src.numpy() * 2,
        lambda dst, src, stream: ferry.asarray(src.numpy().T * 2.0, "f8").T,
        lambda dst, src, stream: (src.numpy() * 2).tolist(),
        writes_and_returns_another,
        exports_and_returns_another,
        changes_src,
    ],
)
def test_a_stage_may_return_its_result(device, stage):
    frames = np.random.default_rng(1).random((9, 5, 7), np.float32)
    np.testing.assert_array_equal(list(ferry.pipeline(frames, stage)), 2 * frames)


def test_what_another_library_wrote_to_dst_stands():
    def stage(dst, src, stream):
        return np.multiply(src.numpy(), 2, out=dst.numpy()) + 1

    assert next(ferry.pipeline([np.arange(3)], stage, places=["cpu"])).tolist() == [0, 2, 4]


def test_a_stage_gives_no_uninitialised_memory(device):
    def results(stage, **options):
        return [result.tolist() for result in ferry.pipeline([[1, 2]] * 6, stage, **options)]

    assert results(lambda dst, src, stream: None) == [[0, 0]] * 6
    assert results(lambda dst, src, stream: int(src[1]), shape=()) == [2] * 6
    with pytest.raises(ValueError, match=r"returned an array of shape \(1,\)"):
        results(lambda dst, src, stream: src[1:])
    with pytest.raises(TypeError, match="cannot cast"):
        results(lambda dst, src, stream: src.numpy() / 2)


class Capsule:
    def __init__(self, a):
        self.capsule, self.device = a.__dlpack__(), a.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.capsule

    def __dlpack_device__(self):
        return self.device


def test_exports_outlive_their_stage(device):
    kept = []

    def stage(dst, src, stream):
        flip(dst, src, stream)
        kept.append((src.numpy(), Capsule(src), Capsule(dst)))

    frames = [np.arange(n) + n for n in (0, 9, 9, 9, 10**5, 10**6, 5)]
    list(ferry.pipeline(frames, stage, depth=1))
    for frame, (values, src, dst) in zip(frames, kept, strict=True):
        for export in (values, ferry.asarray(src), ferry.asarray(dst)[::-1]):
            np.testing.assert_array_equal(export, frame)


def test_kept_exceptions_keep_no_threads_or_frames(device):
    frames, errors = [], []

    def make_frame():
        frames.append(weakref.ref(frame := np.ones(9)))
        return frame

    def thread_count_after_failure():
        with pytest.raises(ZeroDivisionError) as caught:
            list(ferry.pipeline((make_frame() for _ in range(3)), lambda dst, src, stream: 1 / 0))
        errors.append(caught.value)
        return len(os.listdir("/proc/self/task"))

    counts = [thread_count_after_failure() for _ in range(20)]
    assert counts[-1] < counts[0] + 19  # a joined thread may be listed a moment longer
    assert not any(frame() is not None for frame in frames)


def test_ctrl_c(device):
    code = """if True:
        import itertools, signal, ferry, numpy as np
        signal.signal(signal.SIGINT, signal.default_int_handler)
        for i, _ in enumerate(ferry.fft.pipeline(itertools.repeat(np.ones((300, 300))))):
            if i == 9:
                print(flush=True)
    """
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", code], **options) as child:
        child.stdout.readline()
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=HANG_SECONDS)[1].endswith("KeyboardInterrupt\n")
