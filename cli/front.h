/* What `coz run` and `coz attach` share. */
#ifndef COZ_FRONT_H
#define COZ_FRONT_H

#include "cli/status_line.h"
#include "lib/session/session.h"

void print_run_options(bool starts_program);
/* Leaves `optind` at the operands. Options that come `before_command` end at its first word. */
MUST_CHECK struct error *read_run_options(int argc, char **argv, bool before_command,
					  struct options *options, bool *wants_help);

/* Says where the named locations are, as far as the verbosity asks. */
void list_locations(const struct session *session);
/* These two write to stderr. */
void show_notice(struct session *session, struct status_line *line);
void show_report(struct session *session);

#endif
