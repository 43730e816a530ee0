/* The far end of --on. It starts a node, and carries its messages and the program's streams over
 * our own standard streams. */
#ifndef COZ_CARRIER_H
#define COZ_CARRIER_H

#include "lib/base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct posting {
	int channel; /* to the carrier */
	uint32_t number;
	bool is_joined;
	int argc;
	char **argv; /* as they were typed, from the subcommand on */
};

/* `be_node` runs in a child, and gives its exit status. That is returned. */
int carrier_serve(int (*be_node)(const struct posting *posting));

#endif
