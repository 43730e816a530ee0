/* What is said over a link. "Records" are lines in the syntax of a profile. */
#ifndef COZ_LINK_MESSAGES_H
#define COZ_LINK_MESSAGES_H

#include "lib/base/clock.h"

#include <stdbool.h>

/* Both ends must have the same. The greeting, the hello and the refusal never change. */
enum { LINK_PROTOCOL = 1 };

#define HEARTBEAT (150 * MILLISECOND)
/* A node that has not answered for this long spoils the experiment under way. */
#define LONGEST_SILENCE (600 * MILLISECOND)
/* A program pauses for no longer than this after its node last heard a heartbeat. */
#define LINK_LEASE (700 * MILLISECOND)

enum message_kind {
	MESSAGE_NOISE = '?', /* not a message */

	/* Between the gateway, which runs the command of --on, and the other machine. */
	MESSAGE_GREETING = 'g',	 /* up: a record */
	MESSAGE_ARGUMENTS = 'a', /* down: "alone" or "joined" and then coz's, each with a NUL */
	MESSAGE_INPUT = '0',	 /* down: bytes, and none at the end */
	MESSAGE_OUTPUT = '1',	 /* up: likewise */
	MESSAGE_ERRORS = '2',
	MESSAGE_TAKEN = 't', /* one of those three kinds and a count, or no count if it is closed */
	MESSAGE_SIGNAL = 'k',	  /* down: its number */
	MESSAGE_EXIT = 'x',	  /* up: the status; nothing if the node was killed */
	MESSAGE_HEARTBEAT = 'h',  /* down, and back */
	MESSAGE_ECHO = 'e',	  /* up, and back behind all that the node has been asked */
	MESSAGE_STATUS = 's',	  /* up: the status line */
	MESSAGE_PROFILE = 'p',	  /* up: records of a node that directs itself */
	MESSAGE_TOTALS = 'f',	  /* down: a view wants them */
	MESSAGE_REPORT = 'r',	  /* up: the run has ended, and is worth a report */
	MESSAGE_DEBUG_INFO = 'd', /* up: a record that asks for a part; down: its bytes */
	MESSAGE_SOURCE = 'c',	  /* down: a path; up: that, a NUL, and the text */

	/* Between a director and its nodes. A gateway passes these on. */
	MESSAGE_HELLO = 'H',
	MESSAGE_WELCOME = 'W',
	MESSAGE_REFUSAL = 'Z', /* down: why, a newline, and the remedy */
	MESSAGE_PING = 'P',
	MESSAGE_STATE = 'S', /* answers a ping */
	MESSAGE_RECORDS = 'R',
	MESSAGE_ORDER = 'O',
	MESSAGE_FLUSH = 'F',   /* down: a record with a serial; the records are due */
	MESSAGE_OUTCOME = 'U', /* answers either of those two */
	MESSAGE_NOTICE = 'N',  /* down: text to show */
	MESSAGE_END = 'E',
	MESSAGE_LEAVE = 'L', /* up: all of its records are in */
	MESSAGE_LOST = 'X',  /* from a gateway: the node, or the director, is gone */
	MESSAGE_FINISHED =
		'D', /* to the first: nothing, or why the file is not whole, as in a refusal */
};

static inline bool concerns_director(enum message_kind kind)
{
	return kind >= 'A' && kind <= 'Z';
}

#endif
