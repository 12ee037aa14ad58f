/* What ferry_pipeline_run needs to know of a pipeline. */
#pragma once

#include "view/view.h"

ferry_status fy_check_pipeline(const ferry_pipeline *pipeline);

/* Frames pushed and not yet popped. */
int64_t fy_pending_frames(ferry_pipeline *pipeline);
uint64_t fy_pipeline_ticket(const ferry_pipeline *pipeline);
int fy_pipeline_slots(const ferry_pipeline *pipeline);
