/* Languages that are not compiled to ELF files. */
#ifndef COZ_LANGUAGES_H
#define COZ_LANGUAGES_H

#include "lib/base/error.h"

#include <stdbool.h>

/* These give its name, or NULL. */
const char *language_of_source(const char *path);
const char *language_of_interpreter(const char *path);
bool language_is_java(const char *language);

/* Adds the limit and the remedy. */
struct error *language_advise(struct error *error, const char *language);

#endif
