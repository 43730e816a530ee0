/* The command of --on: ssh, docker exec, mpirun or the like. */
#ifndef COZ_REMOTE_COMMAND_H
#define COZ_REMOTE_COMMAND_H

#include "lib/link/link.h"
#include "lib/link/meeting.h"

#include <sys/types.h>

#define NODE_SUBCOMMAND "serve-node"
/* Open MPI passes its input to only one of the ranks on its own machine, or to none. So those come
 * to the socket that this variable names. */
#define SIDE_DOOR_VARIABLE "COZ_SIDE_DOOR"

struct remote_command {
	const char *text;
	pid_t pid;
	struct link link;   /* its input and output */
	struct link errors; /* which may carry messages too */
	struct meeting side_door;
	VECTOR(struct link *) side_links;
	int terminal; /* while the command has it, to ask for a password; else -1 */
};

/* It gets a process group of its own, so that Ctrl-C is for the program and does not cut the link.
 */
MUST_CHECK struct error *command_start(struct remote_command *command, const char *text);
void command_take_terminal_back(struct remote_command *command);
/* Takes in the ranks that have come to the side door. */
void command_admit(struct remote_command *command);
/* Closes its streams, and waits a moment. Gives its exit status, or -1 if it runs on. */
int command_end(struct remote_command *command, bool terminates);
/* Why no coz has answered, by that status and what the command has printed. */
MUST_CHECK struct error *command_explain(const struct remote_command *command, int status,
					 const char *printed);

#endif
