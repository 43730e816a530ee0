#include "gdbext/state/remote.h"

#include "gdbext/gdb/script.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/settings.h"
#include "runtime/abi.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static struct {
	int controller, process;
	char connection[256];
	unsigned requests;
	time_t asked;
	bool is_waiting; /* still so at a later command if GDB failed to reach it */
	char *input;	 /* of the step that asked, as a message */
	size_t input_size;
	const struct words *reply; /* only while that step is taken again */
} remote;

bool is_remote(const struct inferior *inferior)
{
	return strstr(inferior->connection, "remote");
}

void remote_begin(const struct inferior *inferior, int controller_pid)
{
	remote.controller = controller_pid;
	remote.process = inferior->pid;
	remote.is_waiting = false;
	*stpncpy(remote.connection, inferior->connection, sizeof remote.connection - 1) = '\0';
}

void remote_end(void)
{
	remote.controller = remote.process = 0;
}

int remote_process(const struct inferior *inferior)
{
	if (remote.is_waiting ||
	    strncmp(remote.connection, inferior->connection, sizeof remote.connection - 1) != 0)
		remote_end();
	return remote.process;
}

static void put_message(const struct words *words)
{
	for (size_t i = 0; i < words->count; i++) {
		spare_file_append("+", 1);
		spare_file_append(words->items[i], strlen(words->items[i]) + 1);
	}
	spare_file_append("", 1);
}

static void fetch_reply(void)
{
	emit_quietly("remote get /proc/%d/fd/%d %s", remote.controller, COZ_REPLY_DESCRIPTOR,
		     spare_file_path());
	continue_with("remote-wait");
}

static bool keep_input(const struct words *input)
{
	spare_file_text();
	put_message(input);

	const char *message = spare_file_take(&remote.input_size);

	free(remote.input);
	remote.input = malloc(remote.input_size + 1);
	if (remote.input)
		memcpy(remote.input, message, remote.input_size);
	return remote.input;
}

static bool take_remote_reply(struct words *data)
{
	const struct words reply = { remote.reply->items + 1, remote.reply->count - 2, 0 };
	const char *records = remote.reply->items[remote.reply->count - 1];
	struct words request = request_for("append");

	remote.reply = NULL;
	words_add(&request, settings_output());
	words_add(&request, records);
	if (*records)
		controller_ask(&request, NULL);
	return take_reply(&reply, data);
}

bool target_ask(const struct words *input, const struct words *request, struct words *data)
{
	if (remote.reply)
		return take_remote_reply(data);
	if (!remote.controller)
		return controller_ask(request, data);
	if (!keep_input(input)) {
		fail("coz: out of memory\n");
		return false;
	}

	const char *number = scratch_format("+%u", ++remote.requests);

	script_discard();
	spare_file_append(number, strlen(number) + 1);
	put_message(request);
	emit_quietly("remote put %s /proc/%d/fd/%d", spare_file_path(), remote.controller,
		     COZ_REQUEST_DESCRIPTOR);
	remote.asked = time(NULL);
	remote.is_waiting = true;
	fetch_reply();
	return false;
}

void remote_await_reply(void (*take_again)(struct words input))
{
	enum { FEWEST_WORDS = 4 };
	size_t size;
	const char *bytes = spare_file_take(&size);
	const struct words reply = message_words(bytes, size);

	if (reply.count >= FEWEST_WORDS &&
	    same(reply.items[0], scratch_format("%u", remote.requests))) {
		char *kept = scratch_allocate(remote.input_size);
		const struct words again =
			kept ? message_words(memcpy(kept, remote.input, remote.input_size),
					     remote.input_size) :
			       (struct words){ 0 };

		remote.is_waiting = false;
		remote.reply = &reply;
		take_again(again);
		remote.reply = NULL;
	} else if (time(NULL) - remote.asked < PATIENCE_SECONDS) {
		usleep(5000);
		fetch_reply();
	} else {
		fail("coz: the controller on the target does not answer\n  Restart the program.\n");
	}
}
