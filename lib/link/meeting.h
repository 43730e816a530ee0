/* Where the programs that one user starts with one --join name meet: a socket in a private folder.
 */
#ifndef COZ_MEETING_H
#define COZ_MEETING_H

#include "lib/base/error.h"

#include <stdbool.h>

struct meeting {
	int socket; /* it listens if we are the first, and else is connected to the first */
	bool is_first;
	const char *path;
};

MUST_CHECK struct error *meeting_enter(const char *name, struct meeting *meeting);
/* Gives a socket to the first, or -1 if there is none. */
int meeting_visit(const char *path);
/* The next that has come, if it is our own user's; else -1. */
int meeting_admit(const struct meeting *meeting);
/* For the first. Whoever comes next is a first again. */
void meeting_close(struct meeting *meeting);

#endif
