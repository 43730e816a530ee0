/* A profile's binaries, as they are on disk today. */
#ifndef COZ_BINARIES_H
#define COZ_BINARIES_H

#include "lib/report/view.h"
#include "lib/symbols/module.h"

struct binary {
	const struct run_binary *recorded; /* NULL for a program that the profile does not name */
	const char *path;
	struct module *module; /* NULL if it cannot be read */
	bool has_changed;
};

/* Whether its addresses are those of the profile. */
static inline bool binary_is_usable(const struct binary *binary)
{
	return binary->module && !binary->has_changed;
}

/* Set `view` and zero the rest. */
struct binaries {
	struct view *view;
	VECTOR(struct binary *) list;
};

/* Takes over `program`, and uses it for the recorded binary that it most resembles. */
void binaries_substitute(struct binaries *binaries, struct module *program);
/* Opens it the first time. One that is gone or has changed earns a warning. */
struct binary *binaries_open(struct binaries *binaries, const struct run_binary *recorded);
void binaries_clear(struct binaries *binaries);

/* The newest run of exactly this program, or NULL. */
const struct run *run_of_program(const struct profile *profile, const struct module *program);

#endif
