/* The director of joined programs. It is a process of its own, so that no review holds up a node
 * and no node's debug info holds up the others. It ends with the program of whoever started it. */
#ifndef COZ_HUB_H
#define COZ_HUB_H

#include "lib/control/recorder.h"

struct joining {
	int channel; /* to the director */
	int copy;    /* of the run's records, if we have started the director; else -1 */
};

/* Finds the director of `options->join`, or starts one. With no name, nobody else can find that. */
MUST_CHECK struct error *hub_join(const struct options *options, const char *command,
				  struct joining *joining);

/* Reads the copy into a recorder that has no run of its own. */
void hub_read_copy(int copy, struct recorder *recorder);

#endif
