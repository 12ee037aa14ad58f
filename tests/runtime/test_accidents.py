"""What may happen to a real GPU. The programs are in accidents.cu and guest.cu."""

import pytest

from support.programs import octave


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
@pytest.mark.parametrize(
    "name",
    [
        "exhaustion",
        "a_thread_without_a_context",
        "fault_in_a_pipeline",
        "reset",
        "eight_threads",
        "threads_start_together",
        "past_2_to_the_32",
        "exit_in_flight",
        "first_fft_in_a_graph",
    ],
)
def test_ferry_survives(run, device, name):
    result = run("ferry_accidents", name, device=device)
    assert (result.returncode, result.stderr) == (0, "") and result.stdout.endswith("survived\n")


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
@pytest.mark.parametrize(
    "name",
    [
        "a_context_of_its_own",
        "registered_in_parts",
        "memory_that_a_graph_allocates",
        "frees_during_another_threads_capture",
        "the_gpu_is_nearly_full",
    ],
)
def test_ferry_is_a_good_guest(run, device, name):
    result = run("ferry_guest", name, device=device)
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "survived\n")


@pytest.mark.parametrize("device", ["cuda"], indirect=True)
def test_octave_fills_the_gpu(device, tmp_path):
    octave("test_filling_up", tmp_path, device)
