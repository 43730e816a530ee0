/* Runs the coz command: once for a view, or as a helper that answers requests. */
#ifndef COZ_GDBEXT_HELPER_H
#define COZ_GDBEXT_HELPER_H

#include "gdbext/gdb/scratch.h"

/* For a reply. */
enum { PATIENCE_SECONDS = 120 };

/* Runs `coz ARGUMENTS` with `variables` added to the environment. Shows what it
 * prints, and fails if it does. */
void helper_show(const struct words *arguments, const struct words *variables);

/* The start of a request; see abi.h. */
struct words request_for(const char *name);

struct helper {
	const char *command;
	const char *silence; /* what to say if it does not answer */
	int channel;	     /* -1 unless it runs */
	int lifeline;	     /* a pipe that it holds open, and never writes to */
};

/* Starts it if need be, and shows the text of its reply. On an error the command fails.
 * `data` may be NULL. */
bool helper_ask(struct helper *helper, const struct words *request, struct words *data);
bool helper_is_running(struct helper *helper);
void helper_end(struct helper *helper);

/* What the controller gives for each point, in reply to "points". */
enum { POINT_NAME, POINT_KIND, POINT_MECHANISM, POINT_VISITS, POINT_REMARKS, POINT_WORDS };

bool controller_ask(const struct words *request, struct words *data);
/* For a request of one word. */
bool controller_tell(const char *name, const char *word);
bool controller_is_running(void);
/* Until the next step, has that process stopped if the controller dies, as nothing else would. */
void controller_guard(int pid);

/* None if the message is not whole. */
struct words message_words(const char *bytes, size_t size);
/* What controller_ask() does with a reply. */
bool take_reply(const struct words *reply, struct words *data);

#endif
