#include "lib/linux/relay.h"

#include "lib/linux/family.h"
#include "lib/linux/proc.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

static struct {
	pid_t pid;
	int input;		      /* it ends with this */
	volatile sig_atomic_t status; /* its file in /proc */
	volatile sig_atomic_t is_needed;
} witness = { 0, -1, -1, true };
static volatile sig_atomic_t was_typed;
static bool died_of_typing;

/* By another name, so that `pkill coz` does not reach it. */
static void start_witness(void)
{
	char name[] = "cat", path[64];
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t all;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) != 0)
		return;
	sigfillset(&all);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &all);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, ends[0], STDIN_FILENO);
	posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
	posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO);
	witness.input = ends[1];
	if (posix_spawn(&witness.pid, "/bin/cat", &files, &attributes, (char *[]){ name, NULL },
			(char *[]){ NULL }) == 0) {
		family_disown(witness.pid);
		snprintf(path, sizeof path, "/proc/%d/status", witness.pid);
		witness.status = open(path, O_RDONLY | O_CLOEXEC);
	}
	close(ends[0]);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
}

void relay_tend(void)
{
	const int old_input = witness.input, old_status = witness.status;

	if (!witness.is_needed)
		return;
	witness.is_needed = false;
	witness.status = -1;
	start_witness();
	close_at(&old_input);
	close_at(&old_status);
}

static bool witness_holds(int number)
{
	static const char label[] = "\nShdPnd:\t";
	char status[4096] = "";
	const char *mask = pread(witness.status, status, sizeof status - 1, 0) > 0 ?
				   strstr(status, label) :
				   NULL;

	return mask && strtoull(mask + strlen(label), NULL, 16) >> (number - 1) & 1;
}

/* The kernel tells only the leader of a session that its terminal has hung up. */
bool signal_is_typed(const siginfo_t *info)
{
	return info->si_code == SI_KERNEL && info->si_signo != SIGHUP;
}

static bool descends_from(pid_t pid, pid_t ancestor)
{
	while (pid > 1 && pid != ancestor)
		pid = (pid_t)process_status_field(pid, "PPid");
	return pid == ancestor;
}

/* The root is last, so that its witness holds the signal by then. */
void relay_as_if_typed(int number, pid_t root)
{
	AUTO_FREE pid_list all = all_processes();
	AUTO_FREE pid_list reached = { 0 };

	EACH (pid, &all)
		if (*pid != root && getpgid(*pid) == getpgid(root) && descends_from(*pid, root))
			PUSH(&reached, *pid);
	PUSH(&reached, root);
	EACH (pid, &reached)
		kill(*pid, number);
}

void relay_signal(const siginfo_t *info, pid_t command)
{
	const bool is_from_terminal = signal_is_typed(info);
	const bool went_to_group = is_from_terminal || witness_holds(info->si_signo);

	witness.is_needed |= went_to_group;
	was_typed |= info->si_signo == SIGINT && is_from_terminal;
	if (command > 0 && info->si_pid != command && !is_from_terminal &&
	    !(went_to_group && getpgid(command) == getpgrp()))
		kill(command, info->si_signo);
}

void relay_note_status(int wait_status)
{
	died_of_typing = was_typed && WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGINT;
}

void relay_interruption(void)
{
	if (!died_of_typing)
		return;
	fflush(NULL);
	signal(SIGINT, SIG_DFL);
	raise(SIGINT);
}
