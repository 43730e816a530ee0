/* The lines and functions that samples have shown, and the time that each took. */
#ifndef COZ_CANDIDATES_H
#define COZ_CANDIDATES_H

#include "lib/control/code.h"
#include "lib/profile/profile.h"

struct candidate {
	const char *location;
	const char *file; /* NULL for a function without debug info */
	int line;
	struct function function;
	bool is_function, is_fixed;
	VECTOR(struct code_file *) files;

	struct usage usage;  /* in this run */
	bool has_news;	     /* `usage` has changed since it was written */
	uint64_t pending;    /* its time in the experiment under way */
	uint64_t own, total; /* running and waiting, over all runs */
	uint64_t own_wait, spun;
	uint64_t last_sample, last_seen, first_seen, sightings;

	uint64_t trials;
	double doubt; /* what was unknown of its gain at the last analysis, or 0 */
	uint64_t trials_at_analysis;
};

/* An instruction that has been on a stack. */
struct site {
	struct code_file *file;
	uint64_t address;
	const char *location, *function; /* innermost, whether in scope or not */
	const char *declared;		 /* where the outermost function is, or NULL */
	VECTOR(const char *) functions;	 /* inlined ones too, innermost first */
	VECTOR(struct candidate *) candidates;
	bool was_leaf, is_spin;
	uint64_t samples, cpu; /* not yet written */
};

struct stack {
	const char *frames, *module;
	uint64_t cpu; /* not yet written */
};

/* Set `code` and zero the rest. */
struct candidates {
	struct code *code;
	VECTOR(struct candidate *) list, touched;
	VECTOR(struct site *) sites;
	VECTOR(struct stack *) stacks;
	struct table by_source, site_by_place, stack_by_hash;
	struct table traps; /* places where the time is a point's own cost; values mean nothing */
	uint64_t serial;
	uint64_t samples, cpu, cpu_outside, cpu_in_traps; /* in this run */
};

struct sample {
	enum coz_sample_kind kind;
	uint64_t weight;
	uint32_t depth;
	coz_place frames[COZ_MAX_FRAMES];
};

void candidates_add_sample(struct candidates *candidates, const struct sample *sample,
			   uint64_t now);

/* The candidate for a match of a search, in scope or not. */
struct candidate *candidates_fix(struct candidates *candidates, struct code_file *file,
				 const struct source_frame *source, bool is_function);

/* Samples at this address are the cost of counting a point, not the line's. */
void candidates_note_trap(struct candidates *candidates, struct code_file *file, uint64_t address);

/* Ends an experiment. If it was `calm`, its samples show the program undisturbed. */
void candidates_close_window(struct candidates *candidates, bool calm);

/* Starts the counts of a new run, whose scope may differ. */
void candidates_restart(struct candidates *candidates);
void candidates_clear(struct candidates *candidates);

/* Makes it the code under test. False if it has more pieces than the plan holds. */
bool candidate_select(const struct candidate *candidate, struct coz_plan *plan);

#endif
