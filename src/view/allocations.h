/* The record of live allocations. Views hold tickets into it, so that a copy of a view cannot
 * free twice and a view of freed memory is recognised. */
#pragma once

#include <ferry/ferry.h>
#include <stdbool.h>

typedef struct {
    void *memory;
    ferry_place place;
} fy_allocation;

ferry_status fy_record_allocation(fy_allocation allocation, uint64_t *ticket);
bool fy_allocation_is_live(uint64_t ticket);

/* False if the ticket was already used. */
bool fy_take_allocation(uint64_t ticket, fy_allocation *allocation);
