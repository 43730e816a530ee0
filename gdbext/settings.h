/* The options that the next `coz run` will use. */
#ifndef COZ_GDBEXT_SETTINGS_H
#define COZ_GDBEXT_SETTINGS_H

#include "gdbext/scratch.h"

/* Adds each option's name and value. */
void settings_describe(struct words *words);

/* The profile's absolute path, which stays the same if GDB changes folder. */
const char *settings_output(void);

/* The Unix time of the last `coz reset` in nanoseconds, or "". */
const char *settings_since(void);

#endif
