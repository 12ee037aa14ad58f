/* Each command takes the arguments from its own name on, and exits on failure. */
#pragma once

void fft_command(int argc, char **argv);

_Noreturn void show_help(void);
