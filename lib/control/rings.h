/* Reads the samples that the runtime has written. */
#ifndef COZ_RINGS_H
#define COZ_RINGS_H

#include "lib/control/collector.h"

/* Starts zeroed. */
struct rings {
	uint64_t tails[COZ_RINGS];
	bool stalled[COZ_RINGS]; /* the sample at the tail was unfinished last time too */
	uint64_t resumed;	 /* the end of the last stop, to which waits are cut */
	uint64_t words_read, words_lost;
};

/* Gives each new sample to `collector` unless that is NULL. */
void rings_drain(struct rings *rings, const struct coz_shared *shared, struct collector *collector,
		 uint64_t now);

#endif
