/* Locations as users type them, and where they lie in a module. */
#ifndef COZ_LOCATION_H
#define COZ_LOCATION_H

#include "lib/symbols/module.h"

enum location_kind { LOCATION_LINE, LOCATION_FUNCTION, LOCATION_ADDRESS };

/* The strings are names. */
struct location {
	enum location_kind kind;
	const char *text;
	const char *file; /* a path suffix; NULL for a function in any file */
	const char *function;
	const char *parameters; /* as in f(int), without spaces; or NULL */
	int line;
	uint64_t address;
};

/* Takes FILE:LINE, FUNCTION, FILE:FUNCTION or *ADDRESS. */
MUST_CHECK struct error *location_parse(const char *text, struct location *location);

/* Those that a name ends with, as in `struct location`, or NULL. */
const char *parameters_in(const char *name);

/* Whether `typed` names `name`: outer namespaces and template arguments may be left out. */
bool function_name_matches(const char *name, const char *typed);

/* The last word of a name, with no template arguments: the same for a name and all that match it.
 */
const char *function_name_word(const char *name);

struct match {
	uint64_t address;
	struct source_frame source; /* the line really chosen, if there is debug info */
};

enum search_purpose {
	FOR_POINT,	/* where GDB would break: once in each block, sliding to code */
	FOR_EXPERIMENT, /* any code of exactly that line */
};

/* One look-up, in any number of modules. What it missed explains a failure. */
struct search {
	struct location location;
	enum search_purpose purpose;
	VECTOR(struct match) matches; /* in the module searched last */
	bool found, saw_debug_info, is_indirect;
	const char *known_file;
	int line_before, line_after;
	VECTOR(struct module *) searched; /* still open, if a failure is to be explained */
};

/* With `symbols_only`, the module's debug info is left unread. */
void search_module(struct search *search, struct module *module, bool symbols_only);
/* Whether a module that loads later could still change the outcome. */
bool search_may_succeed_later(const struct search *search);
/* The language of the file that it names, if that is not compiled to native code. */
const char *search_foreign_language(const struct search *search);
MUST_CHECK struct error *search_explain_failure(const struct search *search);
void search_clear(struct search *search);

#endif
