#include "backend/cuda/nvrtc.h"

#include <dlfcn.h>
#include <nvrtc.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backend/cuda/headers.h"
#include "backend/cuda/library.h"
#include "system/lock.h"
#include "system/shortage.h"
#include "system/stack.h"

#define EACH_FUNCTION(X)                                                                           \
    X(Version)                                                                                     \
    X(CreateProgram)                                                                               \
    X(CompileProgram)                                                                              \
    X(DestroyProgram)                                                                              \
    X(GetCUBINSize) X(GetCUBIN) X(GetProgramLogSize) X(GetProgramLog) X(GetErrorString)

static struct {
#define DECLARE(name) __typeof__(nvrtc##name) *(name);
    EACH_FUNCTION(DECLARE)
} nvrtc;

static atomic_bool is_loaded;

/* Without fused multiply-adds, arithmetic rounds as it does on the CPU and in NumPy. */
#define OPTIONS                                                                                    \
    "--std=c++17", "--fmad=false", "--disable-warnings", "--minimal",                              \
        "--device-as-default-execution-space"

static ferry_status load(void) {
    void *library = NULL;
    FY_TRY(fy_open_cuda_library(FY_NVRTC, &library));
#define FIND(name) nvrtc.name = __extension__(__typeof__(nvrtc.name)) dlsym(library, "nvrtc" #name);
    EACH_FUNCTION(FIND)
    return FERRY_OK;
}

typedef struct {
    const char *source;
    int architecture;
    nvrtcProgram program;
    nvrtcResult result;
} compilation;

static void *compile_on_any_thread(void *argument) {
    compilation *job = argument;
    char target[32];
    snprintf(target, sizeof target, "--gpu-architecture=sm_%d", job->architecture);
    const char *const options[] = {target, OPTIONS};
    job->result = nvrtc.CreateProgram(&job->program, job->source, "kernel.cu", FY_SOURCE_HEADERS,
                                      fy_header_texts, fy_header_names);
    if (!job->result)
        job->result = nvrtc.CompileProgram(job->program, sizeof options / sizeof *options, options);
    return NULL;
}

static ferry_status report(const compilation *job) {
    size_t size = 0;
    nvrtc.GetProgramLogSize(job->program, &size);
    char *log = fy_calloc(size + 1);
    if (log) nvrtc.GetProgramLog(job->program, log);
    const ferry_status status = FY_FAIL(
        job->result == NVRTC_ERROR_OUT_OF_MEMORY ? FERRY_NO_MEMORY : FERRY_UNSUPPORTED,
        "NVRTC cannot build the kernel for sm_%d (%s): %.*s", job->architecture,
        nvrtc.GetErrorString(job->result), log ? (int)strcspn(log, "\n") : 0, log ? log : "");
    free(log);
    return status;
}

static ferry_status take_code(const compilation *job, fy_bytes *code) {
    if (job->result) return report(job);
    nvrtc.GetCUBINSize(job->program, &code->size);
    code->data = fy_calloc(code->size);
    if (!code->data) return FY_FAIL(FERRY_NO_MEMORY, "no memory for a kernel's code");
    nvrtc.GetCUBIN(job->program, code->data);
    return FERRY_OK;
}

/* All that the code depends on: the compiler, its options, the card, the headers and the source. */
static char *key_of(const char *source, int architecture) {
    static const char *const options[] = {OPTIONS};
    uint64_t hash = 0;
    for (int i = 0; i < FY_SOURCE_HEADERS; i++)
        hash = fy_hash(hash, fy_header_texts[i], strlen(fy_header_texts[i]));
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        hash = fy_hash(hash, options[i], strlen(options[i]));
    int major = 0, minor = 0;
    nvrtc.Version(&major, &minor);
    char *key = NULL;
    return asprintf(&key, "NVRTC %d.%d, sm_%d, %016" PRIx64 "\n%s", major, minor, architecture,
                    hash, source) < 0
               ? NULL
               : key;
}

ferry_status fy_compile(const char *source, int architecture, fy_bytes *code) {
    FY_TRY(fy_load_once(&is_loaded, FY_LOCK_KERNELS, load));
    char *key = key_of(source, architecture);
    if (!key) return FY_FAIL(FERRY_NO_MEMORY, "no memory for a kernel's source");
    ferry_status status = FERRY_OK;
    if (!fy_read_cached(key, code)) {
        compilation job = {.source = source, .architecture = architecture};
        status = fy_call_with_stack(compile_on_any_thread, &job);
        if (status == FERRY_OK) status = take_code(&job, code);
        if (job.program) nvrtc.DestroyProgram(&job.program);
        if (status == FERRY_OK) fy_write_cached(key, *code);
    }
    free(key);
    return status;
}
