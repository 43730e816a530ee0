/* Every option of a run, once: the command line, its help and GDB's settings all read this. */
#ifndef COZ_OPTION_TABLE_H
#define COZ_OPTION_TABLE_H

#include "lib/control/options.h"

enum option_trait {
	OPTION_REPEATS = 1,	   /* each use adds to the earlier ones */
	OPTION_STARTS_PROGRAM = 2, /* it makes no sense for a program that is running */
};

struct run_option {
	const char *name;
	const char *value; /* its name in the help; NULL for a flag, which is "on" or "off" */
	struct error *(*set)(struct options *options, const char *value);
	const char *help; /* NULL keeps it out of the help */
	unsigned traits;
	char letter;	     /* or 0 */
	const char *heading; /* of the part of the help that starts here, or NULL */
};

/* It ends with an entry that has no name. */
extern const struct run_option run_options[];

/* `name` is a long option without its dashes. NULL if there is none. */
const struct run_option *run_option_named(const char *name);
/* `value` may be NULL for a flag. */
MUST_CHECK struct error *options_set(struct options *options, const char *name, const char *value);

#endif
