#include "gdbext/state/helper.h"

#include "config.h"
#include "gdbext/gdb/plugin.h"
#include "gdbext/gdb/script.h"
#include "runtime/abi.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* Reading a large program's debug info can take a while, but GDB must not hang. */
enum { LARGEST_OUTPUT = 256 << 20 };

static struct helper controller = {
	"serve-gdb",
	"coz: the controller does not answer\n"
	"  Finished experiments are in the profile. To go on, kill the program and run it again.\n",
	.channel = -1
};

struct bytes {
	char *data;
	size_t size, capacity;
};

static const char *find_coz(void)
{
	static const char *const folders[] = { LIB_TO_BIN, "../cli" };
	const char *plugin = plugin_path(), *slash = strrchr(plugin, '/');

	for (size_t i = 0; slash && i < COUNT_OF(folders); i++) {
		const char *path =
			scratch_format("%.*s/%s/coz", (int)(slash - plugin), plugin, folders[i]);

		if (access(path, X_OK) == 0)
			return path;
	}
	return "coz";
}

/* `channel` becomes its stdin and stdout. One with no `lifeline` has it as its stderr too. */
static int spawn_command(const struct words *arguments, const struct words *variables, int channel,
			 int lifeline, pid_t *pid)
{
	struct words command = { 0 }, environment = { 0 };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t none, all;

	words_add(&command, find_coz());
	for (size_t i = 0; i < arguments->count; i++)
		words_add(&command, arguments->items[i]);
	for (size_t i = 0; i < variables->count; i++)
		words_add(&environment, variables->items[i]);
	for (char **variable = environ; *variable; variable++)
		words_add(&environment, *variable);
	if (command.count == 0)
		return ENOMEM;
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, channel, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&files, channel, STDOUT_FILENO);
	if (lifeline < 0)
		posix_spawn_file_actions_adddup2(&files, channel, STDERR_FILENO);
	else
		posix_spawn_file_actions_adddup2(&files, lifeline, COZ_LIFELINE_DESCRIPTOR);
	posix_spawn_file_actions_addclosefrom_np(&files, COZ_LIFELINE_DESCRIPTOR + (lifeline >= 0));

	const int error =
		posix_spawnp(pid, command.items[0], &files, &attributes,
			     (char *const *)command.items, (char *const *)environment.items);

	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return error;
}

/* Returns our end of its channel, or -1 after failing the command. */
static int start(const struct words *arguments, const struct words *variables, int lifeline,
		 pid_t *pid)
{
	int ends[2] = { -1, -1 };
	const int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0 ?
				  errno :
				  spawn_command(arguments, variables, ends[1], lifeline, pid);

	close(ends[1]);
	if (!error)
		return ends[0];
	close(ends[0]);
	fail("coz: cannot run %s: %s\n  Install coz again.\n", find_coz(), strerror(error));
	return -1;
}

static int reap(pid_t pid)
{
	int status = 0;

	while (waitpid(pid, &status, 0) < 0 && errno == EINTR)
		continue;
	return status;
}

/* Returns how much came: 0 at the end, and -1 if nothing did in time. */
static ssize_t receive(int channel, struct bytes *bytes, int patience)
{
	struct pollfd readable = { channel, POLLIN, 0 };
	int ready = 0;

	if (bytes->capacity - bytes->size < 4096) {
		const size_t capacity = 2 * bytes->capacity + 8192;
		char *data = capacity <= LARGEST_OUTPUT ? scratch_allocate(capacity + 1) : NULL;

		if (!data)
			return -1;
		if (bytes->size)
			memcpy(data, bytes->data, bytes->size);
		*bytes = (struct bytes){ data, bytes->size, capacity };
	}
	/* GDB's own signals interrupt this; only a second of silence counts. */
	for (int waited = 0; ready <= 0 && waited < patience; waited += ready == 0)
		ready = poll(&readable, 1, 1000);
	if (ready <= 0)
		return -1;

	const ssize_t size =
		read(channel, bytes->data + bytes->size, bytes->capacity - bytes->size);

	bytes->size += size > 0 ? size : 0;
	return size > 0 ? size : 0;
}

void helper_show(const struct words *arguments, const struct words *variables)
{
	/* These may run a command of the user's, which takes what time it takes. Ctrl-C ends it. */
	const int patience =
		same(word_at(arguments, 0), "prof") || same(word_at(arguments, 0), "track") ?
			INT_MAX :
			PATIENCE_SECONDS;
	struct bytes output = { 0 };
	sigset_t interrupt, before;
	ssize_t size;
	pid_t pid = 0;
	const int channel = start(arguments, variables, -1, &pid);

	if (channel < 0)
		return;
	shutdown(channel, SHUT_WR);
	/* A Ctrl-C that GDB saw would make it drop the script, with the results in it. */
	sigemptyset(&interrupt);
	if (patience == INT_MAX)
		sigaddset(&interrupt, SIGINT);
	pthread_sigmask(SIG_BLOCK, &interrupt, &before);
	while ((size = receive(channel, &output, patience)) > 0)
		continue;
	sigtimedwait(&interrupt, NULL, &(struct timespec){ 0 });
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	close(channel);
	if (size < 0)
		kill(pid, SIGKILL);
	if (reap(pid) == 0)
		show("%s", output.data ?: "");
	else
		fail("%s", output.size ? output.data : "coz: the command was cut short\n");
}

struct words request_for(const char *name)
{
	char *folder = scratch_allocate(PATH_MAX);
	struct words request = { 0 };

	words_add(&request, name);
	words_add(&request, folder && getcwd(folder, PATH_MAX) ? folder : "");
	return request;
}

void helper_end(struct helper *helper)
{
	if (helper->channel >= 0) {
		close(helper->lifeline);
		close(helper->channel);
	}
	helper->channel = -1;
}

bool helper_is_running(struct helper *helper)
{
	struct pollfd ends[] = { { helper->channel, POLLRDHUP, 0 }, { helper->lifeline, 0, 0 } };

	if (helper->channel >= 0 && poll(ends, COUNT_OF(ends), 0) > 0)
		helper_end(helper);
	return helper->channel >= 0;
}

bool controller_is_running(void)
{
	return helper_is_running(&controller);
}

/* Not by its channel: the signal for a reply can come after the reply has been read. */
void controller_guard(int pid)
{
	if (controller.channel < 0)
		return;
	fcntl(controller.lifeline, F_SETFL, 0);
	if (pid && fcntl(controller.lifeline, F_SETOWN, pid) == 0 &&
	    fcntl(controller.lifeline, F_SETSIG, SIGSTOP) == 0)
		fcntl(controller.lifeline, F_SETFL, O_ASYNC);
}

static bool send_bytes(int channel, const char *data, size_t size)
{
	const struct timeval patience = { .tv_sec = 10 };

	setsockopt(channel, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
	while (size) {
		const ssize_t sent = send(channel, data, size, MSG_NOSIGNAL);

		if (sent < 0 && errno != EINTR)
			return false;
		data += sent > 0 ? sent : 0;
		size -= sent > 0 ? sent : 0;
	}
	return true;
}

static bool send_request(int channel, const struct words *request)
{
	for (size_t i = 0; i < request->count; i++) {
		const char *word = scratch_format("+%s", request->items[i]);

		if (!send_bytes(channel, word, strlen(word) + 1))
			return false;
	}
	return send_bytes(channel, "", 1);
}

static bool receive_reply(int channel, struct words *reply)
{
	struct bytes bytes = { 0 };

	while (bytes.size < 2 || bytes.data[bytes.size - 1] || bytes.data[bytes.size - 2])
		if (receive(channel, &bytes, PATIENCE_SECONDS) <= 0)
			return false;
	*reply = message_words(bytes.data, bytes.size);
	return true;
}

struct words message_words(const char *bytes, size_t size)
{
	struct words words = { 0 };

	for (const char *word = bytes; size > 1 && !bytes[size - 1] && !bytes[size - 2] && *word;
	     word += strlen(word) + 1)
		words_add(&words, word + 1);
	return words;
}

bool take_reply(const struct words *reply, struct words *data)
{
	for (size_t i = 2; data && i < reply->count; i++)
		words_add(data, reply->items[i]);
	if (!same(word_at(reply, 0), "ok")) {
		fail("%s", word_at(reply, 1));
		return false;
	}
	show("%s", word_at(reply, 1));
	return true;
}

static bool start_helper(struct helper *helper)
{
	struct words arguments = { 0 };
	int ends[2];
	pid_t pid = 0;

	if (pipe2(ends, O_CLOEXEC) != 0) {
		fail("coz: cannot make a pipe: %s\n  Raise `ulimit -n`.\n", strerror(errno));
		return false;
	}
	words_add(&arguments, helper->command);
	helper->channel = start(&arguments, &(struct words){ 0 }, ends[1], &pid);
	helper->lifeline = ends[0];
	close(ends[1]);
	if (helper->channel < 0)
		close(ends[0]);
	else
		reap(pid);
	return helper->channel >= 0;
}

bool helper_ask(struct helper *helper, const struct words *request, struct words *data)
{
	struct words reply = { 0 };

	controller_guard(0);
	if (!helper_is_running(helper) && !start_helper(helper))
		return false;
	if (!send_request(helper->channel, request) || !receive_reply(helper->channel, &reply)) {
		helper_end(helper);
		fail("%s", helper->silence);
		return false;
	}
	return take_reply(&reply, data);
}

bool controller_ask(const struct words *request, struct words *data)
{
	return helper_ask(&controller, request, data);
}

bool controller_tell(const char *name, const char *word)
{
	struct words request = request_for(name);

	words_add(&request, word);
	return controller_ask(&request, NULL);
}
