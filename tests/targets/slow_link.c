/* A link that holds all that passes for DELAY microseconds, each way.
 *
 *   slow_link DELAY run COMMAND...     between our standard streams and the command's
 *   slow_link DELAY from PATH to PATH  between two Unix sockets, for one caller after another
 */
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PIECES = 1024, PIECE = 4096 };

static struct way {
	int from, to;
	uint64_t first, last;
	struct piece {
		int64_t due;
		ssize_t size;
		char bytes[PIECE];
	} pieces[PIECES];
} ways[2];

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

/* Returns how long it is until more is due. */
static int64_t deliver(struct way *way)
{
	for (; way->first < way->last; way->first++) {
		const struct piece *piece = &way->pieces[way->first % PIECES];
		const int64_t wait = piece->due - now();

		if (wait > 0)
			return wait;
		if (piece->size <= 0 || write(way->to, piece->bytes, piece->size) < 0) {
			shutdown(way->to, SHUT_RDWR);
			way->to = -1;
		}
	}
	return 999999999;
}

static void relay(int64_t delay, int near_in, int near_out, int far)
{
	ways[0].from = near_in;
	ways[0].to = ways[1].from = far;
	ways[1].to = near_out;
	ways[0].first = ways[0].last = ways[1].first = ways[1].last = 0;
	for (;;) {
		const int64_t waits[] = { deliver(&ways[0]), deliver(&ways[1]) };
		struct pollfd files[2];

		if (ways[1].to < 0)
			return;
		for (int i = 0; i < 2; i++)
			files[i] = (struct pollfd){
				ways[i].last - ways[i].first < PIECES ? ways[i].from : -1, POLLIN, 0
			};
		ppoll(files, 2, &(struct timespec){ 0, waits[waits[1] < waits[0]] }, NULL);
		for (int i = 0; i < 2; i++) {
			if (!files[i].revents)
				continue;

			struct piece *piece = &ways[i].pieces[ways[i].last++ % PIECES];

			piece->due = now() + delay;
			if ((piece->size = read(ways[i].from, piece->bytes, PIECE)) <= 0)
				ways[i].from = -1;
		}
	}
}

static int run(int64_t delay, char **command)
{
	int ends[2], status = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return 1;
	if (fork() == 0) {
		signal(SIGPIPE, SIG_DFL);
		dup2(ends[1], STDIN_FILENO);
		dup2(ends[1], STDOUT_FILENO);
		execvp(command[0], command);
		_exit(127);
	}
	close(ends[1]);
	prctl(PR_SET_TIMERSLACK, 1);
	relay(delay, STDIN_FILENO, STDOUT_FILENO, ends[0]);
	wait(&status);
	return WEXITSTATUS(status);
}

static struct sockaddr_un address_of(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	strncpy(address.sun_path, path, sizeof address.sun_path - 1);
	return address;
}

static int forward(int64_t delay, const char *from, const char *to)
{
	const struct sockaddr_un near = address_of(from), far = address_of(to);
	const int listener = socket(AF_UNIX, SOCK_STREAM, 0);

	prctl(PR_SET_TIMERSLACK, 1);
	if (bind(listener, (const struct sockaddr *)&near, sizeof near) != 0 ||
	    listen(listener, 8) != 0)
		return 1;
	for (int caller; (caller = accept(listener, NULL, NULL)) >= 0; close(caller)) {
		const int callee = socket(AF_UNIX, SOCK_STREAM, 0);

		while (connect(callee, (const struct sockaddr *)&far, sizeof far) != 0)
			usleep(10000);
		relay(delay, caller, caller, callee);
		close(callee);
	}
	return 1;
}

int main(int argc, char **argv)
{
	const int64_t delay = argc > 1 ? 1000 * strtoll(argv[1], NULL, 10) : 0;

	signal(SIGPIPE, SIG_IGN);
	if (argc > 3 && strcmp(argv[2], "run") == 0)
		return run(delay, argv + 3);
	return argc == 6 ? forward(delay, argv[3], argv[5]) : 2;
}
