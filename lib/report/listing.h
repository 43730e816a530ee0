/* Prints results as the rows of a table that fits the terminal. */
#ifndef COZ_LISTING_H
#define COZ_LISTING_H

#include "lib/report/view.h"

/* The texts are names, or NULL. */
struct listed {
	const struct result *result;
	const char *label, *other;
	const char *note; /* it goes on a line of its own if there is no room beside the figures */
	int depth;	  /* indents the label */
	bool note_can_go; /* and then only if this is false */
};

struct listing {
	const char *label, *other, *note; /* the headings */
	bool wants_curves;
	VECTOR(struct listed) list;
	bool names_services;
};

static inline const char *service_cell(const struct listed *row)
{
	return row->result->service ?: "several";
}

/* Returns whether any row was marked as inferred. Clears the list. */
bool listing_print(struct listing *rows, const struct terminal *terminal);
/* Its part for Markdown. `has_own` asks for a column of own time. */
void listing_print_markdown(const struct listing *rows, const struct terminal *terminal,
			    bool has_own);

/* These add a row for each result, with its callers and source. They suit a table of their own. */
void listing_add_lines(struct listing *rows, struct view *view, const result_choice *lines);
void listing_add_functions(struct listing *rows, struct view *view, const result_choice *functions);
void listing_add_threads(struct listing *rows, const struct analysis *analysis,
			 const result_choice *threads);
/* As a tree under their threads, with each chain of calls in one row. It takes the `most` that
 * matter most, and returns how many it leaves out. */
size_t listing_add_paths(struct listing *rows, const struct analysis *analysis,
			 const result_choice *paths, size_t most);

#endif
