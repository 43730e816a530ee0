/* The records that a director and its nodes exchange. What is read here is untrusted. */
#ifndef COZ_PROTOCOL_H
#define COZ_PROTOCOL_H

#include "lib/base/text.h"
#include "lib/control/options.h"
#include "lib/control/order.h"
#include "lib/profile/record.h"

/* Cuts the next line off `*text`. False at the end, or with `record->error` set if it is malformed.
 */
bool next_record(char **text, struct record *record);
/* Opens a record. end_line() closes it. */
FILE *begin_line(struct text *text, const char *type);
void end_line(FILE *out);

/* As a refusal. The caller frees what these two give. */
char *error_as_message(const struct error *error);
struct error *error_from_message(const char *text);

/* Who a node is. Strings are names. */
struct hello {
	uint64_t protocol;
	const char *version, *program, *command, *host;
	const char *service;  /* that the user chose, or NULL */
	uint64_t rank, ranks; /* of a launcher's job; else both are 0 */
};

void write_hello(struct text *text, const struct hello *hello);
MUST_CHECK struct error *read_hello(char *text, struct hello *hello);

/* Whether it has any that count only from the first to join, and the notice that says so. */
bool options_concern_the_whole(const struct options *options);
struct error *options_overruled(void);

/* It gives the node its service, and what the first's options say of the whole. */
void write_welcome(struct text *text, const char *service, const struct options *options);
MUST_CHECK struct error *read_welcome(char *text, struct options *options);

struct node_state {
	uint64_t echo; /* of the ping's time */
	bool is_ready; /* for an experiment */
	uint64_t period, visits;
	pace_list paces;
	bool has_fixed;
	subject_list fixed;
};

void node_state_clear(struct node_state *state);
void write_state(struct text *text, const struct node_state *state);
/* Subjects are added to the profile. */
MUST_CHECK struct error *read_state(char *text, struct profile *profile, struct node_state *state);

void write_order(struct text *text, uint64_t serial, const struct order *order);
MUST_CHECK struct error *read_order(char *text, struct profile *profile, uint64_t *serial,
				    struct order *order);

struct answer {
	uint64_t serial;
	bool is_dropped;
	bool has_subject; /* the node is running that code */
	struct outcome outcome;
};

void write_answer(struct text *text, const struct answer *answer);
MUST_CHECK struct error *read_answer(char *text, struct answer *answer);

/* A point's name and kind; its latencies, or NULL. The caller frees those. */
struct point read_point_name(struct record *record);
struct histogram *read_latencies(struct record *record);

#endif
