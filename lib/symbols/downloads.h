/* Debug info from a debuginfod server. libdw would wait for it, so it is fetched by another
 * process, and read only from the cache. */
#ifndef COZ_DOWNLOADS_H
#define COZ_DOWNLOADS_H

#include "lib/symbols/module.h"

/* Starts a download if the module has no debug info. All calls together wait a second at most.
 * Gives the module, or one that replaces it. */
struct module *module_with_download(struct module *module);
bool module_awaits_download(const struct module *module);

/* Says what is being fetched, once for each. The caller frees it. */
struct error *downloads_take_notice(void);

#endif
