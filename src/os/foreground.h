/* Running the user's own command, as a shell runs one: on our terminal, for as long as it takes. */
#pragma once

#include "os/process.h"

struct foreground {
    struct strings argv;        /* argv[0] is looked up in the PATH of `environment` */
    struct strings environment; /* NAME=value */
    bool output_to_error;       /* its standard output goes to our standard error */

    /* Filled by foreground_run: */
    struct process_result result; /* with no output */
    bool left_running;            /* some process that it started has outlived it */
};

/*
 * Waits for the command to end. A signal that asks us to stop is passed on to it, and is pending
 * (interrupt_pending) once it has ended; so is a Ctrl-C that it died of. If it cannot start,
 * `result.status` is exec_program's. No other thread or child may be running.
 */
MUST_CHECK bool foreground_run(struct foreground *command, struct error *err);
