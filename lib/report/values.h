/* JSON values, and an object that is written as it is made, so that a long list takes no memory. */
#ifndef COZ_VALUES_H
#define COZ_VALUES_H

#include "lib/analysis/statistics.h"
#include "lib/profile/profile.h"

#include <jansson.h>

enum { JSON_VERSION = 1 };

/* What is NULL or not finite gives null. */
json_t *text_value(const char *text);
json_t *real_value(double value);
json_t *reals_value(const double *values, size_t count);
json_t *count_value(uint64_t count);
json_t *interval_value(struct estimate estimate);
json_t *members_value(const struct subject *set);
json_t *warnings_value(const warning_list *warnings);

struct json_field {
	const char *key;
	json_t *value;
};

/* It takes over the values. */
json_t *object_value(const struct json_field *fields, size_t count);

/* Set `out`, and zero the rest. */
struct json_writer {
	FILE *out;
	bool is_for_page; /* compact, and safe inside a script element */
	bool has_fields, in_list, has_items;
};

/* These take over the value. A list lasts until the next field. */
void write_field(struct json_writer *writer, const char *key, json_t *value);
void write_list(struct json_writer *writer, const char *key);
void write_item(struct json_writer *writer, json_t *value);
void write_end(struct json_writer *writer);

#endif
