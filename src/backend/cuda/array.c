#include "backend/cuda/array.h"

#include "backend/cuda/device.h"
#include "backend/cuda/memory.h"

/* Every supported GPU takes these lengths. Beyond the first, a float coordinate would also have too
 * few bits left for the weight. */
enum { LONGEST_AXIS = 32768, LONGEST_3D_AXIS = 16384 };

static cudaError_t create_object(cudaArray_t array, ferry_texels_ *texels) {
    const struct cudaResourceDesc resource = {.resType = cudaResourceTypeArray,
                                              .res.array.array = array};
    /* The sampler applies the periodic modes itself: CUDA's need normalised coordinates. */
    enum cudaTextureAddressMode mode =
        texels->mode == FERRY_CONSTANT ? cudaAddressModeBorder : cudaAddressModeClamp;
    const struct cudaTextureDesc reading = {
        .addressMode = {mode, mode, mode},
        .filterMode = texels->filter == FERRY_LINEAR ? cudaFilterModeLinear : cudaFilterModePoint,
        .readMode = cudaReadModeElementType,
        .borderColor = {(float)texels->value}};
    cudaTextureObject_t object = 0;
    cudaError_t error = cudaCreateTextureObject(&object, &resource, &reading, NULL);
    texels->object = object;
    return error;
}

ferry_status fy_cuda_create_array(ferry_place place, int rank, ferry_texels_ *texels) {
    const int64_t *n = texels->length;
    if (fy_max(n[0], fy_max(n[1], n[2])) > (rank == 3 ? LONGEST_3D_AXIS : LONGEST_AXIS))
        return FERRY_OK;
    FY_DEVICE_GUARD(place);
    const struct cudaChannelFormatDesc format = {
        .x = 32, .y = texels->dtype == FERRY_C64 ? 32 : 0, .f = cudaChannelFormatKindFloat};
    const struct cudaExtent extent = {(size_t)n[0], (size_t)n[1], rank > 2 ? (size_t)n[2] : 0};
    cudaArray_t array = NULL;
    cudaError_t error = cudaMalloc3DArray(&array, &format, extent, 0);
    if (!error) error = create_object(array, texels);
    if (error && array) cudaFreeArray(array);
    texels->data = error ? NULL : array;
    return fy_cuda_status(error, "create a texture");
}

static ferry_status destroy(ferry_place place, const ferry_texels_ *texels) {
    FY_DEVICE_GUARD(place);
    fy_cuda_wait_for_all(place);
    cudaDestroyTextureObject(texels->object);
    return fy_cuda_status(cudaFreeArray(texels->data), "free a texture");
}

void fy_cuda_destroy_array(ferry_place place, const ferry_texels_ *texels) {
    if (fy_cuda_is_started()) destroy(place, texels);
}

ferry_status fy_cuda_fill_array(fy_queue queue, const ferry_texels_ *texels,
                                const fy_texel_box *box, const char *dense) {
    FY_DEVICE_GUARD(queue.place);
    size_t width = (size_t)texels->length[0], pitch = width * (size_t)fy_size(texels->dtype);
    const struct cudaMemcpy3DParms copy = {
        .srcPtr = {(void *)dense, pitch, width, (size_t)box->rows},
        .dstArray = texels->data,
        .dstPos = {0, (size_t)box->y, (size_t)box->z},
        .extent = {width, (size_t)box->rows, (size_t)box->planes},
        .kind = cudaMemcpyDefault};
    return fy_cuda_status(cudaMemcpy3DAsync(&copy, queue.stream), "fill a texture");
}
