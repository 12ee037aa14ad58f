import itertools
import signal
import subprocess
import sys

import numpy as np
import pytest

import ferry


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
        assert child.communicate(timeout=20)[1].endswith("KeyboardInterrupt\n")
