"""The layer check finds each kind of breach in a copy of the real tree."""

import shutil
import subprocess
import sys

import pytest

from support.binding import ROOT


@pytest.mark.parametrize(
    ("source", "line", "fault"),
    [
        ("src/verbs/new.c", '#include "backend/table.h"', None),
        ("src/view/new.c", '#include "plan/move.h"', "src/plan/move.h is not below view"),
        ("src/plan/new.c", '#include "../system/lock.h"', "src/system/lock.h is not below plan"),
        ("src/plan/new.c", "#include <pthread.h>", "plan is pure"),
        ("src/runtime/new.c", "#  include <verbs/verbs.h>", "is not below runtime"),
        ("src/transfer/new.c", '#include "backend/cpu/move.h"', "skips backend/table.h"),
        ("src/verbs/new.c", '#include "backend/common/fft_cache.h"', "skips backend/table.h"),
        ("src/backend/cuda/new.c", '#include "backend/cpu/move.h"', "skips backend/table.h"),
        ("src/verbs/new.c", "#include <cuda_runtime.h>", "only a back end may"),
        ("src/extras/new.c", "", "src/extras is not a layer"),
        ("include/ferry/new.h", '#include "view/view.h"', "src/view/view.h is private"),
        ("cli/new.c", "#include <ferry/detail/exports.h>", "exports.h is private"),
        ("bench/new.cpp", '#include "../cli/result.h"', "cli/result.h is private"),
        ("python/src/new.cpp", '#include "draft.h"', "io/draft.h is private"),
        ("io/new.c", '#include "system/pool.h"', "src/system/pool.h is private"),
        ("python/src/new.cpp", "return view.private_ticket;", "private_ticket is private"),
        ("matlab/core/new.c", "ferry_run_scope_(body, NULL);", "ferry_run_scope_ is private"),
        ("mpi/new.c", "fy_count(&shape);", "fy_count is private"),
    ],
)
def test_one_more_line(tmp_path, source, line, fault):
    for folder in ("include", "src", "cli", "io"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / source).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / source).write_text(line)
    command = [sys.executable, ROOT / "scripts" / "check_layers.py", tmp_path]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == bool(fault), result.stderr
    if fault:
        assert result.stderr.startswith(f"{source}:1: ") and fault in result.stderr
