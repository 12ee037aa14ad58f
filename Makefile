# A front for CMake. CMAKE_FLAGS passes options on, such as -DFERRY_CUDA=OFF.
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory
SUITES ?= all bench/seven.tsv
FUZZ_SECONDS ?= 60
# The wheel for 3.12 serves every later Python too.
WHEEL_PYTHONS ?= 3.10 3.11 3.12

# The Python that has what the tests need, or else one of the build's own.
MODULES = numpy scipy h5py hdf5plugin zarr dask.array tifffile imagecodecs nibabel mrcfile segyio \
    pytest hypothesis nanobind build.env
PYTHON ?= $(shell python3 -I -c '$(MODULES:%=import %;) assert numpy.__version__ > "2"; \
    import sys; print(sys.executable)' 2>/dev/null || echo $(CURDIR)/build/venv/bin/python)

# File names reach the commands through the environment, where they stay text.
override INPUT := $(value INPUT)
export INPUT
export FERRY_TEST_DATA ?= $(wildcard $(CURDIR)/../shared/data)

BUILD = cmake --build build -j $(JOBS)

.PHONY: all install octave matlab mpi wheel demo bench
all:
	@scripts/need.sh build
	cmake -S . -B build $(CMAKE_FLAGS)
	$(BUILD) --target ferry_installed

install: all
	cmake --install build --prefix "$(PREFIX)"

octave matlab:
	@scripts/need.sh build $@
	cmake -S . -B build $(CMAKE_FLAGS)
	$(BUILD) --target ferry_$@

mpi:
	@scripts/need.sh build mpi
	cmake -S . -B build -DFERRY_MPI=ON $(CMAKE_FLAGS)
	$(BUILD) --target ferry_installed

wheel:
	@scripts/need.sh conda build
	JOBS=$(JOBS) CMAKE_FLAGS="$(CMAKE_FLAGS)" scripts/wheel/build.sh $(WHEEL_PYTHONS)

demo:
	@scripts/need.sh build
	cmake -S . -B build -DFERRY_BENCH=ON $(CMAKE_FLAGS)
	$(BUILD) --target ferry_command ferry_demo
	@mkdir -p build/demo
	@input=$${INPUT:+$$(realpath -ms -- "$$INPUT")} && cd build/demo && \
	    ../bin/ferry_demo $${input:+"$$input"}
	@build/bin/ferry show build/demo/planes.tif build/demo/planes.png

bench: python octave
	cmake -S . -B build -DFERRY_BENCH=ON $(CMAKE_FLAGS)
	$(BUILD) --target ferry_bench
	build/bin/ferry_bench $(SUITES) $${INPUT:+"$$INPUT"}
	PYTHONPATH=build/python $(PYTHON) bench/peers.py bench/seven.tsv
	PYTHONPATH=build/python $(PYTHON) bench/formulas.py
	PYTHONPATH=build/python $(PYTHON) bench/ffts.py
	PYTHONPATH=build/python $(PYTHON) bench/filters.py
	PYTHONPATH=build/python $(PYTHON) bench/filter_jobs.py
	PYTHONPATH=build/python $(PYTHON) bench/files.py
	PYTHONPATH=build/python $(PYTHON) bench/gpu_array.py
	PYTHONPATH=build/python $(PYTHON) bench/layouts.py
	PYTHONPATH=build/python $(PYTHON) bench/map_blocks.py

.PHONY: python everything test test-gpu test-wheel test-conda-octave sanitize fuzz lint clean
python:
	@scripts/need.sh build python
	@$(PYTHON) -I -c '$(MODULES:%=import %;)' 2>/dev/null || { \
	    echo "Installing with pip into build/venv: $(basename $(MODULES))"; \
	    python3 -m venv build/venv && build/venv/bin/pip install -q $(basename $(MODULES)); }
	cmake -S . -B build -DFERRY_PYTHON=ON -DPython_EXECUTABLE=$(PYTHON) $(CMAKE_FLAGS)
	$(BUILD) --target _core

everything:
	@scripts/need.sh build test python octave mpi
	@$(MAKE) python
	cmake -S . -B build -DFERRY_TESTS=ON -DFERRY_BENCH=ON -DFERRY_MPI=ON $(CMAKE_FLAGS)
	$(BUILD) --target all ferry_octave

test: everything
	build/bin/ferry_tests
	build/bin/ferry_plan_tests
	$(PYTHON) -m pytest -q -rs tests
	@$(MAKE) sanitize

# Here a missing GPU is a failure.
test-gpu: everything
	FERRY_DEVICE=cuda build/bin/ferry_tests '*/gpu'
	FERRY_DEVICE=cuda $(PYTHON) -m pytest -q -rs tests -k cuda
	scripts/sanitize-gpu.sh build/bin/ferry_tests

test-wheel: wheel python
	FERRY_WHEELS=$(CURDIR)/dist $(PYTHON) -m pytest -q -rs tests/install/test_wheel.py

# gpuArray in conda-forge's Octave, built with no CUDA.
CONDA = $(CURDIR)/build/conda/environment
test-conda-octave: python
	@scripts/need.sh conda
	test -x $(CONDA)/bin/octave-cli || micromamba create -q -y -p $(CONDA) -c conda-forge octave
	export PATH="$(CONDA)/bin:$$PATH" OCTAVE_HOME=$(CONDA) FERRY_BUILD=$(CURDIR)/build/conda && \
	    cmake -S . -B build/conda $(CMAKE_FLAGS) -DFERRY_CUDA=OFF && \
	    cmake --build build/conda -j $(JOBS) --target ferry_octave && \
	    FERRY_TEST_PERCENT=50 $(PYTHON) -m pytest -q -rs tests/octave -k 'not cuda'

# The suite on simulated GPUs. ASan sees an overrun only in an exact allocation, so that run
# has no cache. The thread build has one, and also covers the portable CPU kernels.
SIMULATED = -DFERRY_TESTS=ON $(CMAKE_FLAGS) -DFERRY_CUDA=OFF
sanitize:
	@scripts/need.sh build test
	cmake -S . -B build/address $(SIMULATED) -DFERRY_SANITIZE=address,undefined
	cmake --build build/address -j $(JOBS) --target ferry_plan_tests ferry_simulated_tests
	build/address/bin/ferry_plan_tests
	FERRY_DEVICE= FERRY_CACHE_MIB=0 build/address/bin/ferry_simulated_tests
	cmake -S . -B build/thread $(SIMULATED) -DFERRY_SANITIZE=thread -DFERRY_AVX2=OFF
	cmake --build build/thread -j $(JOBS) --target ferry_simulated_tests
	FERRY_DEVICE= FERRY_TEST_PERCENT=20 FERRY_THREADS=3 build/thread/bin/ferry_simulated_tests

fuzz: python
	@scripts/need.sh build fuzz octave
	CC=clang-14 cmake -S . -B build/fuzz -DFERRY_CUDA=OFF -DFERRY_AVX2=OFF \
	    -DFERRY_SANITIZE=fuzzer-no-link,address,undefined
	cmake --build build/fuzz -j $(JOBS) --target fuzz_npy_header fuzz_select fuzz_formula \
	    fuzz_file
	$(PYTHON) tests/fuzz/seeds.py build/fuzz/corpus
	cd build/fuzz && for fuzzer in bin/fuzz_*; do \
	    $$fuzzer -seed=1 -max_total_time=$(FUZZ_SECONDS) -dict=$(CURDIR)/tests/fuzz/words.dict \
	    corpus $(CURDIR)/tests/fuzz/found || exit; done

lint: python
	@scripts/need.sh test octave mpi lint
	scripts/lint.sh $(PYTHON)

clean:
	rm -rf build dist
