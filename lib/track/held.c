#include "lib/track/held.h"

#include "lib/base/system.h"
#include "lib/linux/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

/* The exec closes the only writing end of a pipe, for which the kernel then sends SIGSTOP. The
 * reading end must outlive the exec, so it is the keeper's too. */
__attribute__((noreturn)) static void become(const char *path, char *const *arguments,
					     const int trap[2], const int go[2])
{
	char none;

	close(go[1]);
	/* Without that byte there is no keeper. */
	if (read(go[0], &none, 1) == 1 && fcntl(trap[0], F_SETOWN, getpid()) == 0 &&
	    fcntl(trap[0], F_SETSIG, SIGSTOP) == 0 && fcntl(trap[0], F_SETFL, O_ASYNC) == 0)
		execvp(path, arguments);
	_exit(errno);
}

static void await_close(int pipe_end)
{
	char none;

	while (read(pipe_end, &none, 1) < 0 && errno == EINTR)
		continue;
}

/* The stop has been sent by the time that the trap reads as closed. */
__attribute__((noreturn)) static void keep(pid_t command, int trap, int leash)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	await_close(leash);
	await_close(trap);
	kill(command, SIGCONT);
	_exit(0);
}

void held_let_go(const struct held *held)
{
	close(held->leash);
	while (waitpid(held->keeper, NULL, 0) < 0 && errno == EINTR)
		continue;
}

struct error *start_held(char *const *arguments, struct held *held)
{
	AUTO_FREE char *path = NULL;
	int trap[2], go[2], leash[2], status = 0;

	TRY(find_command(arguments[0], &path));
	if (pipe2(trap, O_CLOEXEC) != 0 || pipe2(go, O_CLOEXEC) != 0 || (held->pid = fork()) < 0)
		return error_from_errno("cannot start %s", arguments[0]);
	if (held->pid == 0) {
		launch_restore();
		become(path, arguments, trap, go);
	}
	close(trap[1]);
	close(go[0]);
	if (pipe2(leash, O_CLOEXEC) != 0 || (held->keeper = fork()) < 0)
		return error_from_errno("cannot start %s", arguments[0]);
	if (held->keeper == 0) {
		close(go[1]);
		close(leash[1]);
		keep(held->pid, trap[0], leash[0]);
	}
	close(leash[0]);
	close(trap[0]);
	held->leash = leash[1];
	write_fully(go[1], "", 1);
	close(go[1]);
	while (waitpid(held->pid, &status, WUNTRACED) < 0 && errno == EINTR)
		continue;
	if (WIFSTOPPED(status))
		return NULL;
	kill(held->keeper, SIGKILL);
	held_let_go(held);
	return command_error(arguments[0], WIFEXITED(status) ? WEXITSTATUS(status) : EINTR);
}
