/* What glibc's loader tells of modules. */
#ifndef COZ_GLIBC_MODULES_H
#define COZ_GLIBC_MODULES_H

#include "runtime/signal/modules.h"

/* It finds a library only once the loader has done relocating it. So does module_find(), which is
 * right about a module only after this has seen it. */
bool module_survey(const struct dl_phdr_info *module, struct module_extent *extent);

#endif
