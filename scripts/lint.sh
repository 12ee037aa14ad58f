#!/bin/sh
# Runs the layer check, the formatters and the linters. The argument is a Python that has nanobind.
set -eu

"$1" scripts/check_layers.py .
git ls-files '*.c' '*.h' '*.cpp' '*.hpp' '*.cu' '*.cuh' | xargs clang-format-14 --dry-run -Werror

# One configuration with every optional part, for its compile commands. The kernels' headers are
# checked through the simulator, since this clang cannot parse CUDA 13's.
cmake -S . -B build/lint -DFERRY_TESTS=ON -DFERRY_BENCH=ON -DFERRY_MPI=ON -DFERRY_PYTHON=ON \
    -DPython_EXECUTABLE="$1" -DFERRY_SANITIZE=undefined >/dev/null
git ls-files '*.c' '*.cpp' |
    xargs -P "$(nproc)" -n 1 clang-tidy-14 -p build/lint --quiet \
        --extra-arg=-I"$PWD/include" --extra-arg=-I"$PWD/io" --extra-arg=-I"$PWD/io/formats" \
        --extra-arg=-isystem"$(mkoctfile -p OCTINCLUDEDIR)"

[ -x build/linters/bin/mypy ] || {
    python3 -m venv build/linters
    build/linters/bin/pip install -q 'ruff==0.14.*' 'mypy==1.18.*' 'numpy==2.2.*'
}
build/linters/bin/ruff format --check .
build/linters/bin/ruff check .
build/linters/bin/mypy bench examples python scripts
