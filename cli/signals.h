/* A signal that ends the command first removes its draft. */
#pragma once

void signals_catch(void);

/* Writes fail once the draft is gone, which is no error to report. */
void signals_wait_if_stopping(void);
