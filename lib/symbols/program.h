/* Tells whether the runtime can get into a program at all, and which one. */
#ifndef COZ_PROGRAM_H
#define COZ_PROGRAM_H

#include "lib/symbols/module.h"
#include "runtime/abi.h"

#define DEBUG_INFO_REMEDY "Build it with -g and do not strip it, or install its debug package."

/* A script passes: it is its interpreter that gets loaded. */
MUST_CHECK struct error *program_check(const char *path);

/* For one that is running. */
MUST_CHECK struct error *program_check_process(int pid);

enum coz_host program_host(const char *path);
enum coz_host program_host_of(int pid);

/* Says what the profile will lack, if the file has none. */
MUST_CHECK struct error *program_check_debug_info(struct module *module);

#endif
