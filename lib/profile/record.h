/* One line of a profile: a type and its fields, in either syntax. */
#ifndef COZ_RECORD_H
#define COZ_RECORD_H

#include "lib/base/error.h"
#include "lib/profile/histogram.h"

#include <stdbool.h>
#include <stdint.h>

enum { MOST_FIELDS = 256 };
/* A writer cuts a value here, which keeps every line far below the reader's limit. */
enum { LONGEST_VALUE = 1 << 16 };

/* A reader takes this for a new line, wherever it stands. */
#define START_OF_RUN "startup\ttime="

struct record {
	const char *type;
	size_t count;
	struct field {
		const char *key, *value;
	} fields[MOST_FIELDS];
	char *storage;	     /* for a line of JSON */
	struct error *error; /* the first field that was missing or malformed */
};

/* Cuts `line` up in place. Free `storage` afterwards. */
MUST_CHECK struct error *record_parse(struct record *record, char *line);

/* NULL if it is absent. `_` and `-` are the same in a key or a type. */
const char *record_text(const struct record *record, const char *key);
bool record_is(const struct record *record, const char *type);

enum presence { OPTIONAL, REQUIRED };

/* These give NULL or 0 for a field that is absent or malformed, and set `error`. */
const char *record_name(struct record *record, const char *key, enum presence presence);
/* A negative number wraps, as it did in the writer. */
uint64_t record_count(struct record *record, const char *key, enum presence presence);
double record_real(struct record *record, const char *key, enum presence presence);
/* Whether `id` is below `count`, and the record has no fault. */
bool record_knows(struct record *record, const char *what, uint64_t id, size_t count);

/* These take the next item of a list, and the separator after it, which is 0 at the end. */
uint64_t record_take_number(struct record *record, const char **at, char *separator);
/* Numbers with colons between them. Those missing are 0, and a later version may add more. */
void record_take_parts(struct record *record, const char **at, char *separator, uint64_t *parts,
		       size_t count);

/* Writing: a type, any fields, and last the run's id, which shows the line to be whole. */
void put_text(FILE *out, const char *key, const char *value);
void put_count(FILE *out, const char *key, uint64_t value);
void put_unless_zero(FILE *out, const char *key, uint64_t value);
void put_real(FILE *out, const char *key, double value, int decimals);
/* One item of a list, without its trailing zeros. */
void put_parts(FILE *out, const uint64_t *parts, size_t count);
void put_latencies(FILE *out, const struct histogram *histogram);
void put_end(FILE *out, const char *run);

#endif
