/* The array that the command writes to OUT. Each function exits on failure. */
#pragma once

#include "input.h"
#include "output.h"

/* The file that OUT names, without the name of an array. */
const char *result_path(const request *r);
io_target result_target(const request *r);

/* Whether writing OUT replaces the file that this text names. */
bool result_replaces(const request *r, const char *text);

/* Holds off other commands that build on OUT's contents, until this one ends. */
void result_lock(const request *r);

/* The format that OUT gets, or null. `usual` is for a pipe. */
const io_format *result_format(const request *r, io_format_number usual);

typedef struct {
    const request *request;
    ferry_view view;
    const io_output *output;
    ferry_array_info info; /* as it is written */
} result;

/* --dtype, or else the usual type. */
ferry_dtype result_type(const request *r, const input *in, ferry_dtype usual);

/* It takes its order, its spacing and perhaps its name from `like`. */
result result_create(const request *r, const input *like, ferry_dtype dtype, ferry_shape shape);
void result_commit(result *out);
void result_summarise(const request *r, const ferry_array_info *info, const char *kept);

/* Work in blocks, which ranks share. It is tried again with no limit if its blocks do not fit. */
typedef struct {
    ferry_status (*run)(void *user);
    void *user;
    int64_t bytes;        /* that it reads, for the rate */
    int64_t memory_limit; /* unless FERRY_MEMORY_MIB is set; 0 for none */
} block_work;

void result_work(const request *r, const block_work *job);

enum { USUAL_MEBIBYTES = 512 };

/* A limit for work on the CPU. Work on a GPU takes little of the host's memory anyway. */
int64_t result_usual_limit(ferry_place place, int64_t mebibytes);
