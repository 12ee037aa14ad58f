/* Streams and events, as the back-end table describes them. */
#pragma once

#include "backend/table.h"

ferry_status fy_cuda_open_stream(fy_queue *queue);
void fy_cuda_close_stream(fy_queue queue);
ferry_status fy_cuda_is_capturing(fy_queue queue, bool *answer);
ferry_status fy_cuda_is_idle(fy_queue queue, bool *answer);
ferry_status fy_cuda_wait(fy_queue queue);
ferry_status fy_cuda_wait_foreign(fy_queue queue);
ferry_status fy_cuda_order(fy_queue later, fy_queue earlier);
bool fy_cuda_record_event(fy_queue queue, fy_event *event);
bool fy_cuda_is_reached(ferry_place gpu, fy_event event);
ferry_status fy_cuda_wait_for_event(ferry_place gpu, fy_event event);
void fy_cuda_destroy_event(ferry_place gpu, fy_event event);
