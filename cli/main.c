#include <errno.h>
#include <stdio.h>

#include "commands.h"
#include "fail.h"
#include "team.h"

int main(int argc, char **argv) {
    program_invocation_short_name = "ferry";
    const request r = parse_request(argc, argv);
    if (r.frames_axis.rank) team_join(argv);
    switch (r.command) {
    case INFO: info_command(&r); break;
    case CONVERT: convert_command(&r); break;
    case FFT: fft_command(&r); break;
    case SHOW: show_command(&r); break;
    default: bench_command(&r);
    }
    if (r.frames_axis.rank) team_leave();
    if (fflush(stdout) != 0) err(EXIT_FAILED, "cannot write standard output");
    return 0;
}
