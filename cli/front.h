/* What `coz run` and `coz attach` share. */
#ifndef COZ_FRONT_H
#define COZ_FRONT_H

#include "cli/status_line.h"
#include "lib/session/session.h"

void print_run_options(bool starts_program);
/* Leaves `optind` at the operands. Options that come `before_command` end at its first word. */
MUST_CHECK struct error *read_run_options(int argc, char **argv, bool before_command,
					  struct options *options, bool *wants_help);

/* These three are in remote.c. On the other machine the first adjusts the options, and the second
 * makes a session that speaks to the gateway. */
bool is_for_another_machine(struct options *options);
MUST_CHECK struct error *create_session(struct session **session);
MUST_CHECK struct error *profile_elsewhere(const struct options *options, char *const *arguments,
					   char *const *operands, int *status);

/* With spaces between. The caller frees it. */
char *join_words(char *const *words);

/* Says where the named locations are, as far as the verbosity asks. */
void list_locations(const struct session *session);
/* These three write to stderr. */
void show_notice(struct session *session, struct status_line *line);
void show_report(struct session *session);
void print_report(const struct options *options, const struct recorder *recorder);

#endif
