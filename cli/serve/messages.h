/* The form of the plug-in's requests and of our replies; see abi.h. */
#ifndef COZ_MESSAGES_H
#define COZ_MESSAGES_H

#include "lib/base/memory.h"
#include "lib/base/text.h"

enum { PLUGIN = STDIN_FILENO };

typedef VECTOR(char) byte_buffer;
typedef VECTOR(char *) word_list;

static inline bool message_is_whole(const byte_buffer *input)
{
	return input->count > 1 && !input->items[input->count - 1] &&
	       !input->items[input->count - 2];
}

/* The words point into the message, and NULL follows the last. The caller frees the list. */
word_list message_words(char *message);

/* Passes on each request that has come over the socket. Returns false once GDB has gone. */
bool read_requests(byte_buffer *input, void (*answer)(void *context, char *message), void *context);
/* Adds a word. */
PRINTF_LIKE(2) void add_data(struct text *data, const char *format, ...);
/* Frees the notice, which may be NULL. */
void say(struct text *shown, struct error *notice);
/* Empties `shown` and `data`. */
void send_reply(int out, bool is_error, struct text *shown, struct text *data);

/* Fails unless the plug-in has started us. Then goes on in a process that is not GDB's child, nor
 * in its process group: it must not reap or signal us. */
MUST_CHECK struct error *leave_gdb(void);
MUST_CHECK struct error *unknown_request(void);

static inline pid_t pid_in(const char *word)
{
	return (pid_t)strtol(word, NULL, 10);
}

/* GDB's process, or 0. */
pid_t plugin_process(void);

#endif
