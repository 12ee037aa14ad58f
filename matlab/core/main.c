#include "commands.h"

static void gpus_command(const ferry_mex_call *call) {
    call->plhs[0] = mxCreateDoubleScalar(ferry_gpu_count());
}

bool answer_conditions(void);

/* An empty handle. */
static void start_command(const ferry_mex_call *call) {
#ifdef IS_OCTAVE
    if (!answer_conditions())
        ferry_mex_check(
            ferry_fail(FERRY_UNSUPPORTED,
                       "this system does not let Octave's `if` see a ferry.Array's values"));
#endif
    call->plhs[0] = mxCreateNumericMatrix(0, 0, mxUINT8_CLASS, mxREAL);
}

static const struct {
    const char *name;
    command *run;
} commands[] = {{"describe", describe_command},
                {"delete", delete_command},
                {"gather", gather_command},
                {"convert", convert_command},
                {"zeros", zeros_command},
                {"read", read_command},
                {"write", write_command},
                {"permute", permute_command},
                {"part", part_command},
                {"pad", pad_command},
                {"fft", fft_command},
                {"fftstack", fftstack_command},
                {"interpolate", interpolate_command},
                {"start", start_command},
                {"gpus", gpus_command}};

FERRY_MEX(call) {
    char name[16] = "";
    if (call->nrhs > 0) mxGetString(call->prhs[0], name, sizeof name);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        if (strcmp(name, commands[i].name) != 0) continue;
        commands[i].run(call);
        return;
    }
    ferry_mex_check(
        ferry_fail(FERRY_BAD_ARGUMENT, "this function is private to the ferry package"));
}
