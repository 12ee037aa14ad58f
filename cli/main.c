#include <errno.h>

#include "commands.h"
#include "fail.h"
#include "launcher.h"
#include "pipes.h"
#include "team.h"

static bool is_rewrite(const request *r) {
    for (int i = 0; i < r->operand_count; i++)
        if (result_replaces(r, strchr(r->operands[i], '=') + 1)) return true;
    return (r->in && result_replaces(r, r->in)) || (r->kernel && result_replaces(r, r->kernel));
}

/* A task of a script may be the only one to run ferry, or may run it twice, and MPI allows neither.
 */
static bool shares_blocks(const request *r, const char *program) {
    if (r->frames_axis.rank) return true;
    const bool is_asked_to = io_has_ending(program, strlen(program), "-mpi");
    return r->command & WRITERS && launcher_has_mpi() &&
           (is_asked_to || launcher_started(program)) && team_is_possible() &&
           !result_target(r).is_stream && !(r->in && (is_standard(r->in) || is_pipe(r->in)));
}

/* Settles who writes OUT, among a launcher's tasks. False if another task does it all. */
static bool take_output(const request *r, char **argv) {
    const bool rewrites = is_rewrite(r), shares = !r->is_alone && shares_blocks(r, argv[0]);
    const bool may_collide = rewrites && !r->is_alone && launcher_has_other_tasks();
    team_role role = TEAM_UNKNOWN;
    if (shares || (may_collide && !launcher_can_stamp(result_path(r))))
        role = team_join(r, argv, shares);
    if (role == TEAM_IS_SPARE) return false;
    if (team_rank() == 0 && rewrites) result_lock(r);
    return !may_collide || role == TEAM_WORKS || launcher_claim(result_path(r), argv);
}

int main(int argc, char **argv) {
    program_invocation_short_name = "ferry";
    io_options = (io_option_words){"--var", "--raw-shape and --raw-dtype", "--format"};
    if (io_keep_hdf5_from_closing_at_exit) io_keep_hdf5_from_closing_at_exit();
    static request r; /* other threads may still be using it while one exits */
    r = parse_request(argc, argv);
    if (r.out && !take_output(&r, argv)) return 0;
    switch (r.command) {
    case INFO: info_command(&r); break;
    case CONVERT: convert_command(&r); break;
    case FFT: fft_command(&r); break;
    case COMPUTE: compute_command(&r); break;
    case FILTER:
    case DECONVOLVE: filter_command(&r); break;
    case RESAMPLE: resample_command(&r); break;
    case SHOW: show_command(&r); break;
    default: bench_command(&r);
    }
    team_leave();
    if (fflush(stdout) != 0) err(EXIT_FAILED, "cannot write standard output");
    return 0;
}
