/* Runs the coz command: once for a view, or as this GDB's controller. */
#ifndef COZ_GDBEXT_HELPER_H
#define COZ_GDBEXT_HELPER_H

#include "gdbext/scratch.h"

/* Runs `coz ARGUMENTS` with `variables` added to the environment. Shows what it
 * prints, and fails if it does. */
void helper_show(const struct words *arguments, const struct words *variables);

/* The start of a request; see abi.h. */
struct words request_for(const char *name);

/* Starts the controller if need be, and shows the text of its reply. On an error
 * the command fails. `data` may be NULL. */
bool controller_ask(const struct words *request, struct words *data);
/* For a request of one word. */
bool controller_tell(const char *name, const char *word);
bool controller_is_running(void);

/* None if the message is not whole. */
struct words message_words(const char *bytes, size_t size);
/* What controller_ask() does with a reply. */
bool take_reply(const struct words *reply, struct words *data);

#endif
