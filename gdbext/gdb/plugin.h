/* The plug-in's own file. */
#ifndef COZ_GDBEXT_PLUGIN_H
#define COZ_GDBEXT_PLUGIN_H

#include <time.h>

const char *plugin_path(void);
time_t plugin_loaded_at(void);

#endif
