/* Joins the profile that the environment names. */
#ifndef COZ_RUNTIME_JOIN_H
#define COZ_RUNTIME_JOIN_H

#include "runtime/abi.h"

#include <stdbool.h>

/* Fetches both mappings from the controller, and sets the plan. Their addresses last as long as the
 * image. Gives NULL if it fails. */
struct coz_shared *join_session(const char *ticket);

#endif
