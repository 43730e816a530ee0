#include "lib/track/held.h"

#include "lib/base/system.h"
#include "lib/linux/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

/* The exec closes the only writing end of a pipe, for which the kernel then sends SIGSTOP. The
 * reading end must outlive the exec, so it is the parent's too. */
__attribute__((noreturn)) static void become(const char *path, char *const *arguments,
					     const int trap[2], const int go[2])
{
	char none;

	close(go[1]);
	while (read(go[0], &none, 1) < 0 && errno == EINTR)
		continue;
	if (fcntl(trap[0], F_SETOWN, getpid()) == 0 && fcntl(trap[0], F_SETSIG, SIGSTOP) == 0 &&
	    fcntl(trap[0], F_SETFL, O_ASYNC) == 0)
		execvp(path, arguments);
	_exit(errno);
}

struct error *start_held(char *const *arguments, pid_t *pid)
{
	AUTO_FREE char *path = NULL;
	int trap[2], go[2], status = 0;

	TRY(find_command(arguments[0], &path));
	if (pipe2(trap, O_CLOEXEC) != 0 || pipe2(go, O_CLOEXEC) != 0 || (*pid = fork()) < 0)
		return error_from_errno("cannot start %s", arguments[0]);
	if (*pid == 0) {
		launch_restore();
		become(path, arguments, trap, go);
	}
	close(trap[1]);
	close(go[0]);
	close(go[1]);
	while (waitpid(*pid, &status, WUNTRACED) < 0 && errno == EINTR)
		continue;
	close(trap[0]);
	if (WIFSTOPPED(status))
		return NULL;
	*pid = 0;
	return command_error(arguments[0], WIFEXITED(status) ? WEXITSTATUS(status) : EINTR);
}
