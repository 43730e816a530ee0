#include "lib/remote/command.h"

#include "config.h"
#include "lib/base/system.h"
#include "lib/linux/launch.h"

#include <fcntl.h>
#include <sys/wait.h>

#define TIME_TO_EXIT (3 * SECOND)

static void give_terminal(int terminal, pid_t group)
{
	sigset_t stop, before;

	sigemptyset(&stop);
	sigaddset(&stop, SIGTTOU);
	sigprocmask(SIG_BLOCK, &stop, &before);
	tcsetpgrp(terminal, group);
	sigprocmask(SIG_SETMASK, &before, NULL);
}

/* -1 unless we are in its foreground. */
static int open_terminal(void)
{
	const int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);

	if (terminal < 0 || tcgetpgrp(terminal) == getpgrp())
		return terminal;
	close(terminal);
	return -1;
}

/* Only a launcher needs it, and is told of if it does not get through. */
static variable_list open_side_door(struct remote_command *command)
{
	AUTO_FREE char *name =
		text_format("%s %d %ju", SIDE_DOOR_VARIABLE, getpid(), (uintmax_t)clock_now());
	variable_list variables = { 0 };

	error_free(meeting_enter(name, &command->side_door));
	if (command->side_door.socket >= 0)
		PUSH(&variables, (struct variable){ SIDE_DOOR_VARIABLE, command->side_door.path });
	return variables;
}

void command_admit(struct remote_command *command)
{
	for (int guest; (guest = meeting_admit(&command->side_door)) >= 0;)
		**PUSH(&command->side_links, NEW(struct link)) = link_open(guest, guest);
}

struct error *command_start(struct remote_command *command, const char *text)
{
	/* The arguments follow over the link, so no shell ever sees them. */
	AUTO_FREE char *line = text_format("%s coz " NODE_SUBCOMMAND, text);
	int pipes[3][2];

	if (pipe2(pipes[0], O_CLOEXEC) != 0 || pipe2(pipes[1], O_CLOEXEC) != 0 ||
	    pipe2(pipes[2], O_CLOEXEC) != 0)
		return error_from_errno("cannot make a pipe");
	*command = (struct remote_command){ text, .side_door.socket = -1,
					    .terminal = open_terminal() };

	AUTO_FREE variable_list variables = open_side_door(command);

	command->pid = launch_fork(&variables);
	if (command->pid == 0) {
		setpgid(0, 0);
		give_terminal(command->terminal, getpid());
		for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
			dup2(pipes[file][file != STDIN_FILENO], file);
		execl("/bin/sh", "sh", "-c", line, NULL);
		_exit(STATUS_NOT_FOUND);
	}
	for (int file = STDIN_FILENO; file <= STDERR_FILENO; file++)
		close(pipes[file][file != STDIN_FILENO]);
	command->link = link_open(pipes[STDOUT_FILENO][0], pipes[STDIN_FILENO][1]);
	command->errors = link_open(pipes[STDERR_FILENO][0], -1);
	return command->pid < 0 ? error_from_errno("cannot start %s", text) : NULL;
}

void command_take_terminal_back(struct remote_command *command)
{
	give_terminal(command->terminal, getpgrp());
	close_at(&command->terminal);
	command->terminal = -1;
}

int command_end(struct remote_command *command, bool terminates)
{
	const uint64_t give_up = clock_now() + TIME_TO_EXIT;
	pid_t ended = 0;
	int status = 0;

	command_take_terminal_back(command);
	meeting_close(&command->side_door);
	EACH (link, &command->side_links) {
		link_close(*link);
		free(*link);
	}
	CLEAR(&command->side_links);
	if (terminates)
		kill(-command->pid, SIGTERM);
	close_at(&command->link.out);
	command->link.out = -1;
	/* A launcher that cannot write its last words would not clean up. */
	while (!(ended = waitpid(command->pid, &status, WNOHANG)) && clock_now() < give_up) {
		if (!link_read(&command->link) && !link_read(&command->errors))
			usleep(2000);
		bytes_clear(&command->link.received);
		bytes_clear(&command->errors.received);
	}
	link_close(&command->link);
	link_close(&command->errors);
	return ended > 0 ? exit_status_of(status) : -1;
}

struct error *command_explain(const struct remote_command *command, int status, const char *printed)
{
	const char *text = command->text;

	if (strstr(printed, "no command \"" NODE_SUBCOMMAND) ||
	    strstr(printed, "invalid choice: '" NODE_SUBCOMMAND))
		return error_advise(
			error_new(
				"the coz that `%s` reaches is an older one, or another program of that name",
				text),
			"Install " PACKAGE_NAME " " PACKAGE_VERSION " there, ahead of it in PATH.");
	if (strstr(printed, "coz") && (status == STATUS_NOT_FOUND || status == STATUS_CANNOT_RUN ||
				       strstr(printed, "executable")))
		return error_advise(error_new("there is no coz where `%s` leads", text),
				    "Install " PACKAGE_NAME " " PACKAGE_VERSION
				    " there. If it is not in PATH, as for ssh in ~/.local/bin,\n"
				    "add its folder: --on '%s env PATH=FOLDER:/usr/bin:/bin'",
				    text);
	return error_advise(
		error_new("`%s` ended before coz answered from there", text),
		"Check that this works: %s coz --version\n"
		"It must pass its input on too, as `docker exec -i` and `kubectl exec -i` do.",
		text);
}
