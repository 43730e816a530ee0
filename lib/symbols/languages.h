/* Languages that are not compiled to ELF files, and so have no locations for us. */
#ifndef COZ_LANGUAGES_H
#define COZ_LANGUAGES_H

#include "lib/base/error.h"

/* These give its name, or NULL. */
const char *language_of_source(const char *path);
const char *language_of_interpreter(const char *path);

/* Adds the limit and the remedy. */
struct error *language_advise(struct error *error, const char *language);

#endif
