/* The kernels from NVRTC that are loaded on the GPUs. Each call needs the kernel's GPU current. */
#pragma once

#include <stdio.h>

#include "backend/cuda/device.h"

typedef struct fy_kernel fy_kernel;

typedef struct {
    /* The source is made from numbers and Ferry's own text, and holds nothing that a user wrote. */
    void (*write_source)(FILE *out, const void *context);
    const void *context;

    /* With the writer, these bytes decide the source. The second part may be empty. */
    struct {
        const void *data;
        size_t size;
    } key[2];

    const char *function[2]; /* the second may be null */
} fy_kernel_recipe;

/* Finds the kernel, or builds and loads it. It stays loaded until it is returned. */
ferry_status fy_take_kernel(fy_queue queue, const fy_kernel_recipe *recipe, fy_kernel **kernel);
void fy_return_kernel(fy_kernel *kernel);

/* One of the recipe's functions. */
CUfunction fy_kernel_function(const fy_kernel *kernel, int number);
