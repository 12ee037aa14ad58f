"""What may happen to a real GPU. The programs are in accidents.cu."""

import pytest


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
