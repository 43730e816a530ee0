#include "lib/base/system.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/text.h"

#include "config.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>

char *read_small_file(const char *path_format, ...)
{
	va_list arguments;

	va_start(arguments, path_format);

	AUTO_FREE char *path = text_vformat(path_format, arguments);

	va_end(arguments);

	AUTO_FCLOSE FILE *file = fopen(path, "re");
	char *text = NULL;
	size_t capacity = 0;

	if (file && getdelim(&text, &capacity, '\0', file) >= 0)
		return text;
	free(text);
	return NULL;
}

bool is_filled_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

bool is_pipe(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISFIFO(status.st_mode);
}

bool is_regular_file(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

uint64_t modified_time(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 ? status.st_mtim.tv_sec * SECOND + status.st_mtim.tv_nsec :
					  0;
}

volatile sig_atomic_t writes_lose_patience;

bool write_fully(int file, const void *data, size_t size)
{
	for (const char *at = data; size;) {
		const ssize_t written = write(file, at, size);

		if (written < 0 && errno == EAGAIN) {
			if (poll(&(struct pollfd){ file, POLLOUT, 0 }, 1, 1000) == 0 &&
			    writes_lose_patience)
				return false;
		} else if (written < 0 && errno != EINTR) {
			return false;
		}
		if (written > 0) {
			at += written;
			size -= written;
		}
	}
	return true;
}

static int check_runnable(const char *path)
{
	struct stat status;

	if (stat(path, &status) != 0 || access(path, X_OK) != 0)
		return errno;
	return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

struct error *command_error(const char *name, int reason)
{
	errno = reason;

	struct error *error = error_from_errno("cannot run %s", name);

	if (reason != ENOENT)
		return error_with_status(error, STATUS_CANNOT_RUN);
	if (!strchr(name, '/') && check_runnable(name) == 0)
		error_advise(error, "It is in this folder, which is not on PATH: write ./%s.",
			     name);
	return error_with_status(error, STATUS_NOT_FOUND);
}

struct error *find_command(const char *name, char **path)
{
	const char *folders = getenv("PATH") ?: "/bin:/usr/bin";
	int reason = ENOENT;

	if (strchr(name, '/') || !*name) {
		reason = check_runnable(name);
		*path = reason ? NULL : copy_string(name);
		return reason ? command_error(name, reason) : NULL;
	}
	for (int size;; folders += size + 1) {
		size = (int)strcspn(folders, ":");
		*path = text_format("%.*s/%s", size ?: 1, size ? folders : ".", name);

		const int outcome = check_runnable(*path);

		if (outcome == 0)
			return NULL;
		if (outcome == EACCES && access(*path, F_OK) == 0)
			reason = outcome;
		free(*path);
		if (!folders[size])
			break;
	}
	*path = NULL;
	return command_error(name, reason);
}

struct error *find_gdb(char **path)
{
	const char *chosen = getenv("COZ_GDB");
	struct error *error = find_command(chosen && *chosen ? chosen : "gdb", path);

	return error ? error_advise(error,
				    "Install gdb, or name it in COZ_GDB. `coz run` needs none.") :
		       NULL;
}

struct error *find_own_library(const char *name, char **path)
{
	static const char *const folders[] = { BIN_TO_LIB, "../runtime", "../gdbext" };
	AUTO_FREE char *command = realpath("/proc/self/exe", NULL);

	if (!command)
		return error_from_errno("cannot read /proc/self/exe");
	*strrchr(command, '/') = '\0';
	for (size_t i = 0; i < COUNT_OF(folders); i++) {
		AUTO_FREE char *guess = text_format("%s/%s/%s", command, folders[i], name);

		if ((*path = realpath(guess, NULL)))
			return NULL;
	}
	return error_advise(error_new("cannot find %s in %s/%s", name, command, folders[0]),
			    "Install coz again, or move its whole tree together.");
}

int exit_status_of(int wait_status)
{
	return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}
