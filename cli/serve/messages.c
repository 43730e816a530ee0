#include "cli/serve/messages.h"

#include "cli/commands.h"
#include "lib/base/system.h"
#include "runtime/abi.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>

word_list message_words(char *message)
{
	word_list words = { 0 };

	for (; *message; message += strlen(message) + 1)
		PUSH(&words, message + 1);
	PUSH(&words, NULL);
	words.count--;
	return words;
}

bool read_requests(byte_buffer *input, void (*answer)(void *context, char *message), void *context)
{
	char bytes[4096];
	ssize_t size;

	while ((size = recv(PLUGIN, bytes, sizeof bytes, MSG_DONTWAIT)) > 0) {
		for (ssize_t i = 0; i < size; i++) {
			PUSH(input, bytes[i]);
			if (message_is_whole(input)) {
				answer(context, input->items);
				input->count = 0;
			}
		}
	}
	return size < 0 && (errno == EAGAIN || errno == EINTR);
}

void send_reply(int out, bool is_error, struct text *shown, struct text *data)
{
	AUTO_FREE char *text = text_finish(shown);

	fflush(text_stream(data));
	dprintf(out, "+%s%c+%s%c", is_error ? "error" : "ok", 0, text, 0);
	write_fully(out, data->data, data->size + 1);
	free(text_finish(data));
}

struct error *leave_gdb(void)
{
	int type;

	if (getsockopt(PLUGIN, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){ sizeof type }) != 0)
		return usage_error("gdb", error_new("only the GDB plug-in runs this"));
	if (fork() != 0)
		exit(0);
	setsid();
	fcntl(COZ_LIFELINE_DESCRIPTOR, F_SETFD, FD_CLOEXEC);
	return NULL;
}

struct error *unknown_request(void)
{
	return error_advise(error_new("the plug-in and the coz command do not match"),
			    "Install one version of coz throughout, and restart GDB.");
}

pid_t plugin_process(void)
{
	struct ucred gdb;

	return getsockopt(PLUGIN, SOL_SOCKET, SO_PEERCRED, &gdb, &(socklen_t){ sizeof gdb }) == 0 ?
		       gdb.pid :
		       0;
}

void add_data(struct text *data, const char *format, ...)
{
	FILE *out = text_stream(data);
	va_list arguments;

	va_start(arguments, format);
	fputc('+', out);
	vfprintf(out, format, arguments);
	fputc('\0', out);
	va_end(arguments);
}

void say(struct text *shown, struct error *notice)
{
	if (notice)
		error_print(notice, text_stream(shown));
	error_free(notice);
}
