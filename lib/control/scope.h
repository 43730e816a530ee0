/* Which code is the user's own, or else what the options ask for. */
#ifndef COZ_SCOPE_H
#define COZ_SCOPE_H

#include "lib/control/code.h"

bool code_file_in_scope(struct code *code, struct code_file *file);
/* For a file that is in scope. The source's path is NULL without debug info. */
bool code_frame_in_scope(struct code *code, const struct code_file *file,
			 const struct source_frame *frame);
/* Whether it was written by someone else, whatever the options say. */
bool code_is_dependency(struct code *code, struct code_file *file, const char *source);

/* Tells runs with different scopes apart. 0 for the default. */
uint64_t scope_digest(const struct options *options);

#endif
