/* coz: finds the subcommand and runs it. */
#include "cli/commands.h"

#include "config.h"
#include "lib/base/memory.h"
#include "lib/base/suggest.h"
#include "lib/linux/relay.h"
#include "lib/remote/command.h"
#include "runtime/abi.h"

#include <fcntl.h>
#include <locale.h>

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary; /* NULL for one that users do not type */
} commands[] = {
	{ "gdb", command_gdb, "start GDB with the coz commands loaded" },
	{ "run", command_run, "profile a command and its descendants" },
	{ "attach", command_attach, "profile running processes, then leave them as they were" },
	{ "report", command_report, "rank the lines that are worth making faster" },
	{ "plot", command_plot, "draw the profile as one HTML page" },
	{ "annotate", command_annotate, "show source beside its samples and gains" },
	{ "prof", command_prof, "show where the time goes, with no experiments" },
	{ "diff", command_diff, "set the gain achieved beside the gain predicted" },
	{ "track", command_track, "count events in each thread, over time" },
	{ "doctor", command_doctor, "tell what will work here, and how to fix what will not" },
	{ "serve-gdb", command_serve, NULL },
	{ "serve-track", command_serve_track, NULL },
	{ NODE_SUBCOMMAND, command_serve_node, NULL },
};

static void print_help(FILE *out)
{
	fputs("Usage: coz COMMAND [ARGUMENTS]\n\n"
	      "A causal profiler: it tells which lines are worth making faster.\n\n",
	      out);
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		if (commands[i].summary)
			fprintf(out, "  %-9s %s\n", commands[i].name, commands[i].summary);
	fputs("\nFor example:\n"
	      "  coz run -p handle_request --duration 20s --- ./server\n"
	      "  coz gdb --args ./server      then: break handle_request, coz progress, coz run 20s\n\n"
	      "See `coz COMMAND --help`, or coz(1).\n",
	      out);
}

/* With stdout closed, the profile would become descriptor 1. The stand-ins close on exec. */
static void fill_standard_descriptors(void)
{
	int file;

	while ((file = open("/dev/null", O_RDONLY | O_CLOEXEC)) >= 0 && file <= STDERR_FILENO)
		continue;
	close_at(&file);
}

static int dispatch(int argc, char **argv)
{
	struct suggestions suggestions = { .wanted = argv[0] };

	for (size_t i = 0; i < COUNT_OF(commands); i++) {
		if (strcmp(argv[0], commands[i].name) == 0)
			return commands[i].run(argc, argv);
		if (commands[i].summary)
			suggestions_offer(&suggestions, commands[i].name);
	}

	struct error *error =
		suggestions_advise(&suggestions, error_new("there is no command \"%s\"", argv[0]));

	return error_exit_status(
		error_with_status(error_advise(error, "See `coz --help`."), STATUS_USAGE));
}

int main(int argc, char **argv)
{
	/* Only characters: numbers in a profile must not follow the locale. */
	setlocale(LC_CTYPE, "");
	fill_standard_descriptors();
	if (argc < 2) {
		print_help(stderr);
		return STATUS_USAGE;
	}
	if (strcmp(argv[1], "--version") == 0) {
		puts("coz (" PACKAGE_NAME ") " PACKAGE_VERSION);
		return finish_output();
	}
	if (strcmp(argv[1], "help") == 0 && argc > 2)
		return dispatch(2, (char *[]){ argv[2], (char[]){ "--help" }, NULL });
	if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
	    strcmp(argv[1], "help") == 0) {
		print_help(stdout);
		return finish_output();
	}

	const int status = dispatch(argc - 1, argv + 1);

	if (!getenv(COZ_VIEW_VARIABLE))
		relay_interruption();
	return status;
}
