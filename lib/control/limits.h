/* Tells of the limits that a run reached, and of what the runtime had to leave out. */
#ifndef COZ_LIMITS_H
#define COZ_LIMITS_H

#include "lib/control/controller.h"

void warn_of_limits(struct controller *controller);

#endif
