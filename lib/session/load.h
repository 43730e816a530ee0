/* The --load command, which runs on the controller's clock. */
#ifndef COZ_LOAD_H
#define COZ_LOAD_H

#include <stdint.h>
#include <sys/types.h>

struct session;

/* Starts zeroed. */
struct load {
	pid_t pid; /* also its process group */
	uint64_t listening_since, quiet_since, samples;
	uint64_t ended;
};

/* Starts it once the program is up, and notes its end. */
void load_tend(struct load *load, struct session *session);
/* Call it before the run ends. */
void load_note_end(const struct load *load, struct session *session);
void load_stop(struct load *load);

#endif
