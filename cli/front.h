/* What `coz run` and `coz attach` share. */
#ifndef COZ_FRONT_H
#define COZ_FRONT_H

#include "lib/control/controller.h"

extern const char run_options_help[];

/* Says where the named locations are, as far as the verbosity asks. */
void list_locations(const struct controller *controller);
/* To stderr. */
void show_report(const struct controller *controller);

#endif
