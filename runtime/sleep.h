/* Sleeps end by virtual time. */
#ifndef COZ_RUNTIME_SLEEP_H
#define COZ_RUNTIME_SLEEP_H

#include "runtime/clock/waits.h"

/* 0 if it cannot be read. */
uint64_t sleep_length(const struct timespec *time);
/* If the program's own sleep has `completed`, it sleeps on for what is owed. */
void sleep_finish(struct wait *wait, enum wait_end end, bool completed);

#endif
