#include "progress.h"

#include <stdio.h>
#include <time.h>

enum { WIDTH = 30 };

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* The cursor goes back to the start, so that an error's message replaces the bar. */
void progress_show(int64_t done, int64_t total, double start_time) {
    static double last_time;
    if (seconds_now() - last_time < 0.2) return;
    last_time = seconds_now();
    const double rate = (double)done / (last_time - start_time);
    if (total <= 0) {
        fprintf(stderr, "%.0f MB, %.0f MB/s\033[K\r", (double)done * 1e-6, rate * 1e-6);
        return;
    }
    const double share = (double)done / (double)total;
    const long left = (long)((double)(total - done) / rate);
    fprintf(stderr, "[%-*.*s] %3.0f%%, %.0f MB/s, %ld:%02ld left\033[K\r", WIDTH,
            (int)(share * WIDTH), "##############################", 100 * share, rate * 1e-6,
            left / 60, left % 60);
}

void progress_clear(void) { fputs("\033[K", stderr); }
