#!/bin/sh
# The small cases of the given test program under compute-sanitizer.
set -eu
# Without the cache, each array has exactly its own bytes, so an overrun shows.
export FERRY_CACHE_MIB=0 FERRY_DEVICE=cuda FERRY_TEST_PERCENT="${FERRY_TEST_PERCENT:-5}"

# Ferry and the tests provoke some errors of CUDA's on purpose.
check() { compute-sanitizer --error-exitcode 1 --report-api-errors no --tool "$@"; }
check memcheck "$1" 'random_*/gpu'
check memcheck "$1" 'each_index*/cuda/gpu'
check racecheck "$1" 'random_copies*/gpu'
check racecheck --kernel-name kns=ferry "$1" 'random_*transforms/gpu'
check racecheck "$1" 'random_formulas/gpu'
check racecheck "$1" 'random_reductions/gpu'
check memcheck "$1" 'tiles_agree*/gpu'
check racecheck --kernel-name kns=ferry "$1" 'tiles_agree*/gpu'
