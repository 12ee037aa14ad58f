#include <cuda_runtime_api.h>

#include "device.h"
#include "suite.h"

#define CUDA(call) assert_int_equal(call, cudaSuccess)

static cudaGraphExec_t last_graph;

bool device_is_simulated(void) { return false; }

void device_copy(void *dst, const void *src, size_t bytes) {
    static _Thread_local cudaStream_t stream;
    if (!stream) stream = device_open_stream(FERRY_GPU(0));
    CUDA(cudaMemcpyAsync(dst, src, bytes, cudaMemcpyDefault, stream));
    CUDA(cudaStreamSynchronize(stream));
}

ferry_stream device_open_stream(ferry_place place) {
    cudaStream_t stream = NULL;
    CUDA(cudaSetDevice(place - FERRY_GPU(0)));
    CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    CUDA(cudaSetDevice(0));
    return stream;
}

void device_close_stream(ferry_stream stream) { CUDA(cudaStreamDestroy(stream)); }

void device_queue_call(ferry_stream stream, void (*function)(void *), void *argument) {
    CUDA(cudaLaunchHostFunc(stream, function, argument));
}

void device_begin_capture(ferry_stream stream) {
    CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
}

size_t device_end_capture(ferry_stream stream) {
    cudaGraph_t graph = NULL;
    size_t nodes = 0;
    CUDA(cudaStreamEndCapture(stream, &graph));
    CUDA(cudaGraphGetNodes(graph, NULL, &nodes));
    if (last_graph) CUDA(cudaGraphExecDestroy(last_graph));
    CUDA(cudaGraphInstantiate(&last_graph, graph, 0));
    CUDA(cudaGraphDestroy(graph));
    return nodes;
}

void device_replay(ferry_stream stream) {
    CUDA(cudaGraphLaunch(last_graph, stream));
    CUDA(cudaStreamSynchronize(stream));
}

bool device_fail_after(int operations, int failures) { return false; }
void device_limit_memory(int64_t more_bytes) {}
int64_t device_peak_bytes(ferry_place place) { return 0; }
int64_t device_live_allocations(void) { return 0; }
void device_refuse_plan(int plans) {}
