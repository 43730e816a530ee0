/* The options that the next `coz run` will use. */
#ifndef COZ_GDBEXT_SETTINGS_H
#define COZ_GDBEXT_SETTINGS_H

#include "gdbext/gdb/scratch.h"

/* Where coz is installed on a remote target. It is the plug-in's own option. */
#define TARGET_PREFIX "target-prefix"

/* These add each option's name and value: as the user set them, and for the controller. */
void settings_list(struct words *words);
void settings_describe(struct words *words);
/* NULL if it is not set. */
const char *settings_value(const char *name);

/* Fails the command on a bad value. */
void settings_set(const char *name, const char *value);

/* The text as it is, or without its quotes if it is one quoted word. */
const char *unquoted(const char *text);
const char *expand_home(const char *path);
/* Absolute, and without its quotes. */
const char *path_as_typed(const char *text);

/* The profile's absolute path, which stays the same if GDB changes folder. */
const char *settings_output(void);

/* The Unix time of the last `coz reset` in nanoseconds, or "". */
const char *settings_since(void);
void settings_reset(void);

#endif
