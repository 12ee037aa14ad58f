# A front for CMake. CMAKE_FLAGS passes options on, such as -DFERRY_CUDA=OFF.
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory
PYTHON ?= $(shell python3 -c 'import scipy, pytest' 2>/dev/null && echo python3 || echo /usr/bin/python3)
SUITES ?= all bench/seven.tsv

# File names reach the commands through the environment, where they stay text.
override INPUT := $(value INPUT)
export INPUT
export FERRY_TEST_DATA ?= $(wildcard $(CURDIR)/../shared/data)

.PHONY: all install octave matlab demo bench test sanitize lint clean

all:
	@scripts/need.sh build
	cmake -S . -B build $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS) --target ferry_command

install: all
	cmake --install build --prefix "$(PREFIX)"

octave matlab:
	@scripts/need.sh build $@
	cmake -S . -B build $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS) --target ferry_$@

demo:
	@scripts/need.sh build
	cmake -S . -B build -DFERRY_BENCH=ON $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS) --target ferry_command ferry_demo
	@build/bin/ferry_demo $${INPUT:+"$$INPUT"}

bench:
	@scripts/need.sh build
	cmake -S . -B build -DFERRY_BENCH=ON $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS) --target ferry_bench
	build/bin/ferry_bench $(SUITES) $${INPUT:+"$$INPUT"}
	$(PYTHON) bench/peers.py bench/seven.tsv

test:
	@scripts/need.sh build test
	cmake -S . -B build -DFERRY_TESTS=ON -DFERRY_BENCH=ON $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS)
	build/bin/ferry_tests
	@$(MAKE) python-tests sanitize

.PHONY: python-tests
python-tests:
	$(PYTHON) -m pytest -q -rs tests

# The suite on simulated GPUs. The thread build also covers the portable CPU kernels.
SIMULATED = -DFERRY_TESTS=ON $(CMAKE_FLAGS) -DFERRY_CUDA=OFF
sanitize:
	@scripts/need.sh build test
	cmake -S . -B build/address $(SIMULATED) -DFERRY_SANITIZE=address,undefined
	cmake --build build/address -j $(JOBS) --target ferry_simulated_tests
	FERRY_DEVICE= build/address/bin/ferry_simulated_tests
	cmake -S . -B build/thread $(SIMULATED) -DFERRY_SANITIZE=thread -DFERRY_AVX2=OFF
	cmake --build build/thread -j $(JOBS) --target ferry_simulated_tests
	FERRY_DEVICE= FERRY_TEST_PERCENT=20 FERRY_THREADS=3 build/thread/bin/ferry_simulated_tests

lint:
	@scripts/need.sh build test lint
	scripts/lint.sh

clean:
	rm -rf build
