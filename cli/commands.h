/* Each command exits on failure. */
#pragma once

#include "request.h"

void info_command(const request *r);
void convert_command(const request *r);
void fft_command(const request *r);
void compute_command(const request *r);
void filter_command(const request *r); /* and deconvolve */
void resample_command(const request *r);
void show_command(const request *r);
void bench_command(const request *r);
