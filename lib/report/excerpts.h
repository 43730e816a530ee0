/* A profile's lines, grouped into the pieces of source that `coz annotate` prints. */
#ifndef COZ_EXCERPTS_H
#define COZ_EXCERPTS_H

#include "lib/report/binaries.h"
#include "lib/symbols/location.h"

/* What is known of one line. Any of these may be NULL. */
struct line_figures {
	const struct subject *subject;
	const struct result *result;
	const struct point_total *point;
};

/* A function, or else the lines of a file that belong to no known one. */
struct excerpt {
	struct function function;      /* its name, file and line may each be unknown */
	const struct subject *subject; /* NULL unless it was sampled as a function */
	const struct result *result;
	VECTOR(int) lines; /* those with figures, or asked for */
	struct usage usage;
	bool is_notable; /* it has a point, or a line that helps */
	bool is_asked_for;
};

struct line_range {
	int first, last;
};

typedef VECTOR(struct line_range) range_list;

/* Set `view` and zero the rest. */
struct excerpts {
	struct view *view;
	VECTOR(struct excerpt *) list;
	struct table index, figures;
	struct table by_name; /* lists of excerpts, by file and function */
	struct table owners;  /* excerpts, by a file's last part and a line */
};

/* Adds every function of the module, sampled or not. */
void excerpts_add_code(struct excerpts *excerpts, struct module *module);
/* Adds only the functions at a line, or those whose symbols have that name. */
void excerpts_add_place(struct excerpts *excerpts, struct module *module,
			const struct location *location);
/* Adds the view's figures for `point`, which may be NULL. Sorts by own
 * time. */
void excerpts_add_figures(struct excerpts *excerpts, const struct point *point);
/* Marks those at a function or at lines up to `last`. False if there are none. */
bool excerpts_ask_for(struct excerpts *excerpts, const struct location *location, int last);
void excerpts_clear(struct excerpts *excerpts);

struct line_figures excerpts_figures(const struct excerpts *excerpts, const char *file, int line);
/* The lines to print. Unless `whole`, a long function leaves out its cold parts. The caller frees
 * them. */
range_list excerpt_ranges(struct excerpts *excerpts, struct excerpt *excerpt, bool whole);

#endif
