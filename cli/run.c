/* coz run */
#include "cli/commands.h"

#include "cli/front.h"
#include "cli/supervise.h"

static const char help[] =
	"Usage: coz run [OPTIONS] --- COMMAND...\n\n"
	"Profiles a command and its descendants, then ranks the lines worth making faster.\n"
	"LOC is FILE:LINE, a function or *ADDRESS. A DURATION is like 500ms, 20s or 2m.\n\n";

static struct error *profile_command(struct options *options, char *const *argv, int *status)
{
	char *const *words = argv + optind;
	struct session *session;

	if (!words[0])
		return error_advise(error_new("there is no command to run"),
				    "Put it after the options: coz run -p FUNCTION --- ./program");
	if (is_for_another_machine(options))
		return profile_elsewhere(options, argv, words, status);
	TRY(create_session(&session));

	struct error *error = supervise(session, options, words, NULL, status);

	if (!error)
		show_report(session);
	session_destroy(session);
	return error;
}

int command_run(int argc, char **argv)
{
	AUTO(options_clear) struct options options = options_default();
	bool wants_help = false;
	struct error *error = read_run_options(argc, argv, true, &options, &wants_help);
	int status = 0;

	if (!error && wants_help) {
		fputs(help, stdout);
		print_run_options(true);
		return finish_output();
	}
	if (!error && !(error = profile_command(&options, argv, &status)))
		return status;
	/* Every lower status is the program's own. */
	if (error->status < STATUS_CANNOT_START)
		error->status = STATUS_CANNOT_START;
	return error_exit_status(error);
}
