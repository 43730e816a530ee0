/* A library that loads late stands in front of nothing, so calls are led to our
 * wrappers by rewriting each module's GOT. */
#ifndef COZ_RUNTIME_GOT_H
#define COZ_RUNTIME_GOT_H

#include "runtime/signal/modules.h"

/* Takes the loader's lock. */
void got_list_wrappers(void);

/* Only from a callback of dl_iterate_phdr, which keeps the module mapped. Needs patches_lock. */
void got_hook(const struct dl_phdr_info *module, const struct module_extent *extent);

#endif
