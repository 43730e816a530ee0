/* A JVM's first seconds go on compiling, and on code that is soon replaced. So while its compilers
 * are busy there are no experiments, and no samples are kept. */
#ifndef COZ_WARM_UP_H
#define COZ_WARM_UP_H

#include "lib/control/collector.h"

/* Starts zeroed. Times are those for which the program has run. */
struct warm_up {
	uint64_t jvm;  /* the serial of the newest */
	uint64_t held; /* in all */
	uint64_t held_for_jvm, updated;
	uint64_t window_began, cpu, compiling; /* the last two as they were then */
};

/* Sets whether the collector drops samples. It starts to only if `may_begin`. */
void warm_up_update(struct warm_up *warm_up, struct collector *collector, uint64_t newest_jvm,
		    uint64_t elapsed, bool may_begin);

#endif
