#!/bin/sh
# Installs what is missing for the named purposes: build, test, lint.
set -eu

missing=""
want() {
    package=$1
    shift
    "$@" >/dev/null 2>&1 || missing="$missing $package"
}
has_header() { echo "#include <$1>" | "${CC:-cc}" -E -; }
has_module() { python3 -c "import $1" || /usr/bin/python3 -c "import $1"; }

for purpose in "$@"; do
    case $purpose in
    build)
        want g++ command -v "${CXX:-c++}"
        want cmake command -v cmake
        want libfftw3-dev has_header fftw3.h
        ;;
    test)
        want libcmocka-dev has_header cmocka.h
        want pkg-config command -v pkg-config
        want "python3-scipy python3-pytest" has_module "scipy, pytest"
        ;;
    octave)
        want octave command -v octave-cli
        want octave-dev command -v mkoctfile
        ;;
    lint)
        want clang-format-14 command -v clang-format-14
        want clang-tidy-14 command -v clang-tidy-14
        want python3-venv python3 -c "import ensurepip"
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
