// The suites. Each prints its own results.
#pragma once

#include "cases.hpp"

// Each case within one place, against a dense copy of as many bytes read plus written.
void run_cases(const std::string &suite, const std::vector<Case> &cases, ferry_place place);

// Median seconds of one action's work on the stream, where successive ones run back to back.
double device_seconds(const std::function<void(ferry_stream)> &queue);
double device_copy_seconds(int64_t bytes_moved);

// One dense cudaMemcpy, complete on return, and its median time between the GPU and pinned memory.
void plain_copy(const ferry_view &dst, const ferry_view &src, int64_t bytes);
double link_seconds(int64_t bytes, bool goes_up);

void run_device_pads();
void run_kernels();
void run_cpu_kernels();
void run_textures();
void run_transfers();
void run_small_transfers();
void run_transferred_layouts();
void run_short_runs();
void run_idle_transfers();
void run_small_calls();
void run_allocations();
void run_transforms();
void run_pipelines();
void run_blocks();
void run_endurance();
