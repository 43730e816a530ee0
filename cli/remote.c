/* --on: `coz run` and `coz attach` on another machine, and the helper that they start there. */
#include "cli/commands.h"

#include "cli/front.h"
#include "lib/remote/carrier.h"
#include "lib/remote/gateway.h"

/* NULL unless we are that helper's node. */
static const struct posting *posting;
static struct status_line line;

bool is_for_another_machine(struct options *options)
{
	if (!posting)
		return options->on;
	/* The ranks of one launcher are joined with no name. The profile is not ours to read. */
	options->join = posting->is_joined ? options->join ?: name_of("of the job") : NULL;
	options->output = name_of("/dev/null");
	return false;
}

struct error *create_session(struct session **session)
{
	TRY(session_create(false, NULL, session));
	if (posting)
		session_serve_gateway(*session, posting->channel, posting->number);
	return NULL;
}

static void show_status(const char *status)
{
	if (status)
		status_line_draw(&line, status);
	else
		status_line_erase(&line);
}

struct error *profile_elsewhere(const struct options *options, char *const *arguments,
				char *const *operands, int *status)
{
	AUTO_FREE char *command = join_words(operands);

	return gateway_run(&(struct errand){ options, arguments, command,
					     strcmp(arguments[0], "run") == 0, show_status,
					     print_report },
			   status);
}

static int be_node(const struct posting *own)
{
	posting = own;
	return (strcmp(own->argv[0], "run") == 0 ? command_run : command_attach)(own->argc,
										 own->argv);
}

int command_serve_node(int argc, char **argv)
{
	(void)argv;
	if (argc > 1)
		return error_exit_status(
			usage_error("run", error_new("only --on starts this command")));
	return carrier_serve(be_node);
}
