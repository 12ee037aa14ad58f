#!/bin/sh
# Builds a manylinux wheel in dist/ for each Python version among the arguments.
set -eu

here=scripts/wheel
work=$PWD/build/wheel
tools=$work/tools

if ! cmp -s $here/packages.txt "$tools/packages.txt"; then
    rm -rf "$work"
    micromamba create -q -y -p "$tools" -c conda-forge -f $here/packages.txt
    # Debian's archives: conda-forge has no static FFTW, and no segyio for C.
    for library in fftw3 fftw3f segyio; do
        cp "$(cc -print-file-name=lib$library.a)" "$tools/lib"
    done
    cp -r /usr/include/fftw3.h /usr/include/segyio "$tools/include"
    # These specs would write the folder of the tools into each binary's search path.
    rm "$tools"/lib/gcc/*/*/specs
    cp $here/packages.txt "$tools"
fi

export PATH="$tools/bin:$PATH" CMAKE_PREFIX_PATH="$tools" CMAKE_GENERATOR="Unix Makefiles"
export CC=x86_64-conda-linux-gnu-gcc CXX=x86_64-conda-linux-gnu-g++
export CUDAHOSTCXX=$CXX CUDAToolkit_ROOT="$tools" CMAKE_BUILD_PARALLEL_LEVEL="${JOBS:-2}"
export CFLAGS= CXXFLAGS= LDFLAGS="-static-libstdc++ -Wl,--exclude-libs,ALL,-rpath-link,$tools/lib"
# manylinux takes Expat for granted, but slim containers lack it.
export CMAKE_ARGS="-DFERRY_EXPAT_LIBRARY=$tools/lib/libexpat.a -DCMAKE_INSTALL_RPATH_USE_LINK_PATH=OFF
    -DFERRY_CUDA_LIBRARY_DIR=/usr/local/cuda/lib64 ${CMAKE_FLAGS:-}"

mkdir -p dist
rm -f dist/ndferry-*.whl "$work/cmake/CMakeCache.txt" # the cache would keep the last CMAKE_FLAGS
for version in "$@"; do
    python=$work/python$version
    [ -x "$python/bin/pip" ] || micromamba create -q -y -p "$python" -c conda-forge "python=$version" pip
    "$python/bin/pip" install -q scikit-build-core 'nanobind<4'
    rm -rf "$work/plain" "$work/repaired"
    "$python/bin/pip" wheel -q --no-build-isolation --check-build-dependencies --no-deps \
        -C build-dir="$work/cmake" -w "$work/plain" .
    LD_LIBRARY_PATH=$tools/lib auditwheel repair --plat manylinux_2_28_x86_64 --only-plat --strip \
        -w "$work/repaired" "$work"/plain/*.whl
    python3 $here/add_licences.py "$work"/repaired/*.whl "$tools" "$python" dist
done
