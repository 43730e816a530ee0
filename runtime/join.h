/* Joins the profile that the environment names. */
#ifndef COZ_RUNTIME_JOIN_H
#define COZ_RUNTIME_JOIN_H

#include "runtime/abi.h"

#include <stdbool.h>

/* Fetches both mappings from the controller. Their addresses last as long as the image. */
bool join_session(const char *ticket, struct coz_shared **shared, const struct coz_plan **plan);

#endif
