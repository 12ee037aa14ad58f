#include "backend/cuda/streams.h"

#include "backend/cuda/device.h"

ferry_status fy_cuda_open_stream(fy_queue *queue) {
    FY_DEVICE_GUARD(queue->place);
    return fy_cuda_status(cudaStreamCreateWithFlags(&queue->stream, cudaStreamNonBlocking),
                          "create a stream");
}

void fy_cuda_close_stream(fy_queue queue) {
    FY_DEVICE_GUARD_OR(queue.place, );
    fy_cuda_status(cudaStreamDestroy(queue.stream), "destroy a stream");
}

ferry_status fy_cuda_is_capturing(fy_queue queue, bool *answer) {
    FY_DEVICE_GUARD(queue.place);
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t error = cudaStreamIsCapturing(queue.stream, &capture);
    *answer = capture != cudaStreamCaptureStatusNone;
    return fy_cuda_status(error, "query the stream");
}

ferry_status fy_cuda_is_idle(fy_queue queue, bool *answer) {
    FY_DEVICE_GUARD(queue.place);
    cudaError_t error = cudaStreamQuery(queue.stream);
    *answer = error == cudaSuccess;
    return error == cudaErrorNotReady ? FERRY_OK : fy_cuda_status(error, "finish the GPU's work");
}

ferry_status fy_cuda_wait(fy_queue queue) {
    FY_DEVICE_GUARD(queue.place);
    return fy_cuda_status(cudaStreamSynchronize(queue.stream), "finish the GPU's work");
}

/* With no device guard, a default stream is that of the thread's own context. */
ferry_status fy_cuda_wait_foreign(fy_queue queue) {
    return fy_cuda_status(cudaStreamSynchronize(queue.stream), "finish the GPU's work");
}

static ferry_status await_event(fy_queue queue, cudaEvent_t event) {
    FY_DEVICE_GUARD(queue.place);
    return fy_cuda_status(cudaStreamWaitEvent(queue.stream, event, 0), "order two streams");
}

ferry_status fy_cuda_order(fy_queue later, fy_queue earlier) {
    FY_DEVICE_GUARD(earlier.place);
    cudaEvent_t event = NULL;
    FY_TRY(fy_cuda_status(cudaEventCreateWithFlags(&event, cudaEventDisableTiming),
                          "create an event"));
    ferry_status status = fy_cuda_status(cudaEventRecord(event, earlier.stream), "record an event");
    if (status == FERRY_OK) status = await_event(later, event);
    cudaEventDestroy(event);
    return status;
}

bool fy_cuda_record_event(fy_queue queue, fy_event *event) {
    FY_DEVICE_GUARD_OR(queue.place, false);
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    cudaError_t error = cudaStreamIsCapturing(queue.stream, &capture);
    if (!error && capture != cudaStreamCaptureStatusNone) return false;
    if (!error && !*event)
        error = cudaEventCreateWithFlags((cudaEvent_t *)event, cudaEventDisableTiming);
    if (!error) error = cudaEventRecord(*event, queue.stream);
    if (error) cudaGetLastError();
    return !error;
}

bool fy_cuda_is_reached(ferry_place gpu, fy_event event) {
    FY_DEVICE_GUARD_OR(gpu, false);
    const cudaError_t error = cudaEventQuery(event);
    if (error && error != cudaErrorNotReady) cudaGetLastError();
    return !error;
}

ferry_status fy_cuda_wait_for_event(ferry_place gpu, fy_event event) {
    FY_DEVICE_GUARD(gpu);
    return fy_cuda_status(cudaEventSynchronize(event), "finish the GPU's work");
}

void fy_cuda_destroy_event(ferry_place gpu, fy_event event) {
    FY_DEVICE_GUARD_OR(gpu, );
    if (cudaEventDestroy(event)) cudaGetLastError();
}
