/* Joins the profile that the environment names. */
#ifndef COZ_RUNTIME_SESSION_H
#define COZ_RUNTIME_SESSION_H

#include "runtime/abi.h"

#include <stdbool.h>

/* Fetches both mappings from the controller. Their addresses last as long as the image. */
bool session_join(const char *session, struct coz_shared **shared, const struct coz_plan **plan);

#endif
