/* The subcommands, and what they share. */
#ifndef COZ_COMMANDS_H
#define COZ_COMMANDS_H

#include "lib/base/text.h"

#include <getopt.h>

/* Each gets its own name as argv[0], and returns the exit status. */
int command_run(int argc, char **argv);
int command_attach(int argc, char **argv);
int command_report(int argc, char **argv);
int command_plot(int argc, char **argv);
int command_annotate(int argc, char **argv);
int command_prof(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_track(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_gdb(int argc, char **argv);
/* The helpers that the GDB plug-in starts. */
int command_serve(int argc, char **argv);
int command_serve_track(int argc, char **argv);
/* And the one that --on starts. */
int command_serve_node(int argc, char **argv);

/* getopt_long(), giving the option's long name, or NULL at the end. `letters` may start with `+`.
 */
MUST_CHECK struct error *next_option(int argc, char **argv, const char *letters,
				     const struct option *table, const char **name);

/* Adds where to find help, and the status for wrong usage. */
MUST_CHECK struct error *usage_error(const char *command, struct error *error);

/* Gives 0, or prints why stdout could not be written and gives a failure. */
int finish_output(void);

#endif
