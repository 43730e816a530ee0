/* Trades what only one of the two machines has: debug info goes there, and source comes here. */
#ifndef COZ_SUPPLY_H
#define COZ_SUPPLY_H

#include "lib/link/link.h"
#include "lib/symbols/source.h"

/* Starts zeroed. */
struct supply {
	struct table seen;
	struct table wanted; /* the paths that have been asked for */
	size_t saved;	     /* bytes */
};

/* Answers a MESSAGE_DEBUG_INFO. */
void supply_debug_info(struct link *link, const struct message *request);
/* Asks for the sources that those records tell of, unless we have them. */
void supply_look_for_sources(struct supply *supply, struct link *link,
			     const struct message *records);
/* Takes a MESSAGE_SOURCE. */
void supply_take_source(struct supply *supply, const struct message *message);
void supply_clear(struct supply *supply);

#endif
