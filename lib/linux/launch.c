#include "lib/linux/launch.h"

#include "lib/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>

/* It is ignored until launch_prepare(). */
#define NEWS_SIGNAL SIGURG

static struct {
	_Atomic uint32_t *_Atomic doorbell;
	void (*handler)(const siginfo_t *);
	sigset_t changed, mask;
	struct sigaction actions[NSIG];
	struct rlimit files;
} original;

static void on_signal(int number, siginfo_t *info, void *context)
{
	const int saved_errno = errno;
	_Atomic uint32_t *doorbell = original.doorbell;

	(void)context;
	if (original.handler && number != NEWS_SIGNAL)
		original.handler(info);
	if (doorbell)
		++*doorbell;
	errno = saved_errno;
}

static void change_action(int number, const struct sigaction *action)
{
	sigaction(number, action, &original.actions[number]);
	sigaddset(&original.changed, number);
}

/* Each perf event takes one, and each link. */
static void allow_most_descriptors(void)
{
	getrlimit(RLIMIT_NOFILE, &original.files);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){ original.files.rlim_max, original.files.rlim_max });
}

void launch_prepare(_Atomic uint32_t *doorbell, const int *numbers,
		    void (*handler)(const siginfo_t *))
{
	const struct sigaction caught = { .sa_sigaction = on_signal,
					  .sa_flags = SA_SIGINFO | SA_RESTART };
	const struct sigaction ignored = { .sa_handler = SIG_IGN };

	original.doorbell = doorbell;
	original.handler = handler;
	sigemptyset(&original.changed);
	for (; *numbers; numbers++) {
		change_action(*numbers, &caught);
		/* As under nohup: what was ignored stays so. */
		if (original.actions[*numbers].sa_handler == SIG_IGN && *numbers != SIGCHLD)
			sigaction(*numbers, &ignored, NULL);
	}
	change_action(NEWS_SIGNAL, &caught);
	/* A failed write is an error to report, not a reason to die. */
	change_action(SIGPIPE, &ignored);
	change_action(SIGXFSZ, &ignored);
	sigprocmask(SIG_UNBLOCK, &original.changed, &original.mask);
	allow_most_descriptors();
}

void launch_ring_for(int channel)
{
	fcntl(channel, F_SETOWN, getpid());
	fcntl(channel, F_SETSIG, NEWS_SIGNAL);
	fcntl(channel, F_SETFL, fcntl(channel, F_GETFL) | O_ASYNC);
}

void launch_forget_doorbell(void)
{
	original.doorbell = NULL;
}

void launch_restore(void)
{
	for (int number = 1; number < NSIG; number++)
		if (sigismember(&original.changed, number) == 1)
			sigaction(number, &original.actions[number], NULL);
	sigprocmask(SIG_SETMASK, &original.mask, NULL);
	setrlimit(RLIMIT_NOFILE, &original.files);
}

static void prepare_child(const variable_list *variables)
{
	launch_restore();
	EACH (variable, variables) {
		if (variable->value)
			setenv(variable->name, variable->value, 1);
		else
			unsetenv(variable->name);
	}
}

/* Our handlers must not run in the child, which has no segment. */
pid_t launch_fork(const variable_list *variables)
{
	sigset_t before;

	sigprocmask(SIG_BLOCK, &original.changed, &before);

	const pid_t pid = fork();

	if (pid == 0)
		prepare_child(variables);
	else
		sigprocmask(SIG_SETMASK, &before, NULL);
	return pid;
}

static void close_all_but(const int *kept, size_t count)
{
	int highest = -1;

	for (size_t i = 0; i < count; i++)
		highest = MAX(highest, kept[i]);
	for (int file = 0; file < highest; file++) {
		bool is_kept = false;

		for (size_t i = 0; i < count; i++)
			is_kept |= kept[i] == file;
		if (!is_kept)
			close(file);
	}
	closefrom(highest + 1);
}

pid_t launch_helper(const int *kept, size_t count)
{
	sigset_t all, before;

	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, &before);

	const pid_t pid = fork();

	if (pid != 0) {
		sigprocmask(SIG_SETMASK, &before, NULL);
		return pid;
	}
	setsid();
	close_all_but(kept, count);
	allow_most_descriptors();
	return 0;
}

struct error *launch_program(const variable_list *variables, const char *path,
			     char *const *arguments, launch_holder *holder, void *context,
			     pid_t *pid)
{
	int channel[2], reason = 0;

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, channel) != 0)
		return error_from_errno("cannot make a pair of sockets");
	*pid = launch_fork(variables);
	if (*pid == 0) {
		close(channel[0]);
		if (holder && read(channel[1], &(char){ 0 }, 1) != 1)
			_exit(STATUS_CANNOT_RUN);
		execvp(path, arguments);
		reason = errno;
		write_fully(channel[1], &reason, sizeof reason);
		_exit(STATUS_CANNOT_RUN);
	}
	if (*pid < 0)
		reason = errno;
	close(channel[1]);

	struct error *error = *pid > 0 && holder ? holder(*pid, channel[0], context) : NULL;

	shutdown(channel[0], SHUT_WR);
	if (*pid > 0 && (error || read(channel[0], &reason, sizeof reason) > 0))
		waitpid(*pid, NULL, 0);
	close(channel[0]);
	return error ?: reason ? command_error(arguments[0], reason) : NULL;
}
