/* The instructions that have been on a stack, and the lines and functions that they belong to. */
#ifndef COZ_SITES_H
#define COZ_SITES_H

#include "lib/control/recorder.h"

/* When something was sampled. Starts zeroed. */
struct sightings {
	uint64_t count, first, last;
};

void sightings_add(struct sightings *sightings, uint64_t now);
bool sightings_are_recent(const struct sightings *sightings, uint64_t now);

/* A line or function that an experiment can select. */
struct candidate {
	enum subject_kind kind;
	const char *location;
	struct source_frame source;
	bool is_fixed;
	bool is_under;	     /* --under names it */
	uint8_t assumptions; /* a bit for each of the options' that names it */
	VECTOR(struct code_file *) files;
	struct sightings sightings;
	uint64_t samples, samples_written; /* its own */
};

struct live_site {
	struct code_file *file;
	uint64_t address;
	uint32_t id;			       /* in the profile */
	VECTOR(struct candidate *) candidates; /* those in scope, innermost first */
	bool was_leaf, is_spin;
};

/* Set the first two and zero the rest. */
struct sites {
	struct code *code;
	struct recorder *recorder;
	VECTOR(struct candidate *) candidates;
	struct table by_place, by_subject, frame_ids;
	struct table traps; /* places where the time is a point's own cost; values mean nothing */
};

/* A new one is described in the profile. NULL if the place is in no file. */
struct live_site *sites_at(struct sites *sites, coz_place place);
/* Call it for a sample's innermost site. It tells the runtime too. */
bool sites_is_spin(struct sites *sites, struct live_site *site);

/* What the debug info, or else the symbols, say of an address. Returns at least 1. */
size_t sites_read_frames(const struct sites *sites, struct code_file *file, uint64_t address,
			 struct source_frame frames[static MOST_INLINED_FRAMES]);

/* The candidate for a match of a search, in scope or not. */
struct candidate *sites_name(struct sites *sites, struct code_file *file,
			     const struct source_frame *source, enum subject_kind kind);
/* As subjects of the recorder's profile. The caller frees the list. */
subject_list sites_fixed(const struct sites *sites);
/* NULL if this run has not met that line or function. */
const struct candidate *sites_candidate(const struct sites *sites, const struct subject *code);

/* Samples at this address are the cost of counting a point, not the line's. */
void sites_note_trap(struct sites *sites, struct code_file *file, uint64_t address);

/* Writes the totals that Coz's tools read. */
void sites_write_counts(struct sites *sites);

/* Also starts a new run, whose scope and build may differ. */
void sites_clear(struct sites *sites);

#endif
