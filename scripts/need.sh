#!/bin/sh
# Installs what is missing for the named purposes: build, test, python, octave, conda, mpi, fuzz, lint.
set -eu

missing=""
want() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}
has_header() { echo "#include <$1>" | "${CC:-cc}" -E -; }
has_python_h() {
    python3 -c 'import sysconfig; open(sysconfig.get_path("include") + "/Python.h")'
}

for purpose in "$@"; do
    case $purpose in
    build)
        want g++ command -v "${CXX:-c++}"
        want cmake command -v cmake
        want libfftw3-dev has_header fftw3.h
        want libhdf5-dev command -v h5cc
        for pair in libtiff:tiffio libjansson:jansson libexpat1:expat zlib1g:zlib libzstd:zstd \
            libdeflate:libdeflate libblosc:blosc liblz4:lz4 liblzf:liblzf/lzf libzip:zip \
            libsegyio:segyio/segy; do
            want "${pair%:*}-dev" has_header "${pair#*:}.h"
        done
        want libpng-dev has_header png.h
        ;;
    test)
        want libcmocka-dev has_header cmocka.h
        want pkg-config command -v pkg-config
        want git command -v git
        ;;
    python)
        want python3-venv python3 -c "import ensurepip"
        want python3-dev has_python_h
        ;;
    conda)
        command -v micromamba >/dev/null || {
            echo "This needs micromamba, from https://mamba.readthedocs.io" >&2
            exit 1
        }
        ;;
    mpi)
        want libopenmpi-dev command -v mpicc
        want openmpi-bin command -v mpirun
        ;;
    fuzz)
        want clang-14 command -v clang-14
        want libclang-rt-14-dev sh -c 'ls "$(clang-14 -print-runtime-dir)"/*fuzzer*'
        ;;
    octave)
        want octave command -v octave-cli
        want octave-dev command -v mkoctfile
        ;;
    lint)
        want clang-format-14 command -v clang-format-14
        want clang-tidy-14 command -v clang-tidy-14
        ;;
    esac
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "Ferry needs these, by their Debian names:$missing" >&2
    exit 1
fi
echo "Installing with apt:$missing"
sudo=sudo
[ "$(id -u)" != 0 ] || sudo=""
$sudo apt-get update -qq
# shellcheck disable=SC2086
$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
