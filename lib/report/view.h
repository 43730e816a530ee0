/* An analysis, where to show it, and its source files as they are today. */
#ifndef COZ_VIEW_H
#define COZ_VIEW_H

#include "lib/analysis/analysis.h"
#include "lib/report/terminal.h"
#include "lib/symbols/source.h"

enum source_state {
	SOURCE_SAME,
	SOURCE_MISSING,
	SOURCE_CHANGED,
	SOURCE_NEWER,
	SOURCE_GUESSED,
	SOURCE_STATES
};

struct view {
	const struct analysis *analysis;
	struct terminal terminal;
	struct sources sources;
	struct table seen;
	name_list files[SOURCE_STATES]; /* those that were asked for */
	bool lists_all;			/* the results were asked for by name */
	bool has_inferred;		/* some row that was printed is marked so */
	warning_list warnings;		/* its own, besides the analysis's */
};

/* `source_folder` may be NULL. */
struct view view_of(const struct analysis *analysis, FILE *out, const char *source_folder);
void view_clear(struct view *view);

/* A file that is missing or has changed earns a warning. */
const struct source_file *view_file(struct view *view, const char *path);
enum source_state view_source_state(struct view *view, const char *path);
/* The subject's line as it was profiled, without its indentation, or NULL. */
const char *view_text(struct view *view, const struct subject *subject);

PRINTF_LIKE(3) void view_warn(struct view *view, const char *code, const char *format, ...);
void view_warn_of_no_samples(struct view *view);
/* Without `of_gains`, these leave out the warnings that concern only gains. The caller frees the
 * list. */
warning_list view_warnings(struct view *view, bool of_gains);
void view_print_warnings(struct view *view, const struct terminal *terminal, bool of_gains);

#endif
