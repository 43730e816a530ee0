/* What the subcommands that read profiles share. */
#ifndef COZ_VIEWING_H
#define COZ_VIEWING_H

#include "cli/commands.h"
#include "lib/analysis/filter.h"
#include "lib/report/view.h"

#include <limits.h>

struct viewing {
	struct analysis_options analysis;
	struct focus focus;
	struct filter filter;
	const char *source_folder;
	long top;	  /* ALL_ROWS, or 0 if it was not given */
	bool has_ranking; /* by --by */
	bool wants_json, wants_help;
};

#define ALL_ROWS LONG_MAX

/* For an option table. viewing_set() also knows json, top, by and the filters. */
/* clang-format off */
#define FOCUS_OPTIONS                                 \
	{ "under", required_argument, NULL, 0 },      \
	{ "thread", required_argument, NULL, 0 },     \
	{ "exclude", required_argument, NULL, 0 }

#define METRIC_OPTION { "metric", required_argument, NULL, 0 }

#define VIEWING_OPTIONS                               \
	{ "all", no_argument, NULL, 0 },              \
	{ "since", required_argument, NULL, 0 },      \
	{ "source-dir", required_argument, NULL, 0 }, \
	{ "help", no_argument, NULL, 'h' },           \
	FOCUS_OPTIONS
/* clang-format on */

#define FOCUS_HELP                                                      \
	"  --under FUNCTION     only the time beneath it; repeatable\n" \
	"  --thread PATTERN     only these threads; repeatable\n"       \
	"  --exclude PATTERN    charge this source, file or package to its callers\n"

#define METRIC_HELP                     \
	"  --metric mean|p50|p90|p99\n" \
	"                       what a latency's gain is of\n"

#define VIEWING_HELP                                                              \
	FOCUS_HELP                                                                \
	"  --source-dir FOLDER  look for source files here first\n"               \
	"  --all                count runs of every build, not only the newest\n" \
	"  --since NANOSECONDS  leave out runs that started before this Unix time\n"

/* Takes `optarg`, and ignores an option that it does not know. */
MUST_CHECK struct error *viewing_set(struct viewing *viewing, const char *name);
/* It points into `viewing`. */
struct analysis_options viewing_analysis(const struct viewing *viewing);
void viewing_clear(struct viewing *viewing);

/* $COZ_PROFILE, else the default. */
const char *default_profile(void);
/* Reads the default if there are no paths. A run that is under way writes its news first. */
MUST_CHECK struct error *load_profiles(struct profile *profile, const name_list *paths);
void add_operands(name_list *paths, char *const *words);

/* The exit status of a subcommand that has written to stdout, or has failed. */
int viewing_status(struct error *error);

#endif
