#include <errno.h>
#include <stdio.h>

#include "commands.h"
#include "fail.h"
#include "launcher.h"
#include "names.h"
#include "target.h"
#include "team.h"

/* Settles who writes OUT, among a launcher's tasks. False if another task does it all. */
static bool take_output(const request *r, char **argv) {
    const bool rewrites = is_rewrite(r->in.path, r->out);
    const bool may_collide = rewrites && !r->is_alone && launcher_has_other_tasks();
    team_role role = TEAM_UNKNOWN;
    if (!r->is_alone && (r->frames_axis.rank || (may_collide && !launcher_can_stamp(r->out))))
        role = team_join(r, argv);
    if (role == TEAM_IS_SPARE) return false;
    if (team_rank() == 0 && (rewrites || r->format == MAT || format_of_name(r->out) == MAT))
        target_lock(r->out);
    return !may_collide || role == TEAM_WORKS || launcher_claim(r->out, argv);
}

int main(int argc, char **argv) {
    program_invocation_short_name = "ferry";
    const request r = parse_request(argc, argv);
    if (r.out && !take_output(&r, argv)) return 0;
    switch (r.command) {
    case INFO: info_command(&r); break;
    case CONVERT: convert_command(&r); break;
    case FFT: fft_command(&r); break;
    case SHOW: show_command(&r); break;
    default: bench_command(&r);
    }
    team_leave();
    if (fflush(stdout) != 0) err(EXIT_FAILED, "cannot write standard output");
    return 0;
}
