"""Machines unlike the ones at hand, on a mock of CUDA's runtime. See mock_cuda/machines.cu."""

import pytest

from support.binding import BUILD


@pytest.mark.parametrize(
    "name",
    [
        "the_first_gpu_is_taken",
        "no_memory_pools",
        "no_code_for_the_cards",
        "code_for_the_second_card_only",
        "one_gpu_is_reset",
        "sizes_and_numbers_share_a_kernel",
        "new_weights_share_a_filters_kernel",
        "a_reset_loses_the_kernels",
        "exit_with_a_frame_in_flight",
    ],
)
def test_ferry_works(run, name):
    if not (BUILD / "bin" / "ferry_machines").exists():
        pytest.skip("this build has no CUDA")
    result = run("ferry_machines", name)
    assert (result.returncode, result.stderr, result.stdout) == (0, "", "survived\n")
