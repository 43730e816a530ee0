/* Lets a viewer ask a run that is under way to bring its file up to date. The viewer
 * connects to a socket named after the run, which hangs up once it has written. */
#ifndef COZ_LIVE_H
#define COZ_LIVE_H

#include <stdbool.h>

/* These give a descriptor, or -1. Neither waits. */
int live_listen(const char *run);
int live_accept(int listener);

/* Whether the run is under way. It waits two seconds at most. */
bool live_refresh(const char *run);

#endif
