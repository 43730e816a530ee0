/* The life of a profiled process: start, fork and exit. */
#ifndef COZ_RUNTIME_PROCESS_H
#define COZ_RUNTIME_PROCESS_H

#include "runtime/abi.h"

#include <stdbool.h>

/* Joins the profile that the environment names, once. */
void process_start(void);

/* Takes a slot in the segment, and the signal. */
bool process_enter(struct coz_shared *shared);

/* See abi.h. */
int coz_runtime_attach(const char *ticket, int starts_controller);
int coz_runtime_adopt(int blocks_signal);
int coz_runtime_release(void);

#endif
