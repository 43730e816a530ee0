/* A deterministic machine on which scripted threads run: once with the selected work really
 * shorter, and once with the ledger making it so. */
#ifndef COZ_SIMULATOR_H
#define COZ_SIMULATOR_H

#include <stddef.h>
#include <stdint.h>

enum { MOST_THREADS = 16, MOST_SEMAPHORES = 16, LONGEST_SCRIPT = 8 };

enum verb { AGAIN, WORK, SELECTED_WORK, POST, WAIT, VISIT };

struct instruction {
	enum verb verb;
	int operand; /* a semaphore, or hundredths of a step */
};

struct scenario {
	struct {
		int core;
		struct instruction script[LONGEST_SCRIPT];
	} threads[MOST_THREADS];
	int semaphores[MOST_SEMAPHORES];
};

enum manner { AS_IT_IS, REALLY_FASTER, VIRTUALLY_FASTER, REALLY_SLOWER, SLOWED_BY_LEDGER };

/* The time for a visit, on the virtual clock. Any change is by half. */
double simulate(const struct scenario *scenario, uint64_t step, enum manner manner);

#endif
