/* Debug info that only the machine from which --on was typed has. */
#ifndef COZ_SUPPLIED_H
#define COZ_SUPPLIED_H

#include "lib/symbols/module.h"

#define DEBUG_PATH_VARIABLE "COZ_DEBUG_PATH"

/* On the other machine. `ask` gives an open file, or -1. */
void supplied_ask_by(int (*ask)(void *context, const char *path, const char *build_id),
		     void *context);
/* Asks if the module has no debug info. Gives the module, or one that replaces it. */
struct module *module_with_supplied(struct module *module);
/* For libdw. -1 if nothing was supplied. */
int supplied_open(const char *build_id, bool is_shared_part, char **path);

/* On this machine. Both names are untrusted, and only a file of that build is given. NULL if there
 * is none. */
const char *find_to_supply(const char *path, const char *build_id);

#endif
