#include "lib/profile/record.h"

#include "lib/base/memory.h"
#include "lib/base/table.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <jansson.h>
#include <math.h>

static bool same_word(const char *text, const char *word)
{
	for (; *text == *word || (*text == '_' && *word == '-'); text++, word++)
		if (!*word)
			return true;
	return false;
}

bool record_is(const struct record *record, const char *type)
{
	return same_word(record->type, type);
}

const char *record_text(const struct record *record, const char *key)
{
	for (size_t i = 0; i < record->count; i++)
		if (record->fields[i].key[0] == key[0] && same_word(record->fields[i].key, key))
			return record->fields[i].value;
	return NULL;
}

static void unescape(char *text)
{
	char *out = text;

	for (; *text; text++) {
		if (text[0] == '%' && isxdigit((unsigned char)text[1]) &&
		    isxdigit((unsigned char)text[2])) {
			*out++ = (char)strtol((char[]){ text[1], text[2], '\0' }, NULL, 16);
			text += 2;
		} else {
			*out++ = *text;
		}
	}
	*out = '\0';
}

static struct error *too_many_fields(void)
{
	return error_new("more than %d fields", MOST_FIELDS);
}

/* As strsep(), which is slower. */
static char *cut_at(char **rest, char separator)
{
	char *piece = *rest, *end = strchr(piece, separator);

	if (end)
		*end++ = '\0';
	*rest = end;
	return piece;
}

static struct error *parse_tabs(struct record *record, char *line)
{
	/* Other profilers do not escape, so their `%` is just that. */
	const bool is_escaped = strchr(line, '%') && strstr(line, "\trun=");

	record->type = cut_at(&line, '\t');
	while (line) {
		char *value = cut_at(&line, '\t');
		const char *key = cut_at(&value, '=');

		if (!value && *key)
			return error_new("the field \"%.40s\" has no value", key);
		if (!value)
			continue;
		if (record->count == MOST_FIELDS)
			return too_many_fields();
		if (is_escaped)
			unescape(value);
		record->fields[record->count++] = (struct field){ key, value };
	}
	return NULL;
}

/* Lays the scalars out as key and value, each with its terminator. */
static size_t flatten(json_t *object, FILE *out)
{
	const char *key;
	json_t *value;
	size_t count = 0;

	json_object_foreach (object, key, value) {
		if (json_is_string(value))
			fprintf(out, "%s%c%s%c", key, 0, json_string_value(value), 0);
		else if (json_is_number(value))
			fprintf(out, "%s%c%.17g%c", key, 0, json_number_value(value), 0);
		else
			continue;
		count++;
	}
	return count;
}

/* These give the end of a string without escapes, or of a plain decimal number, or NULL. */
static char *skip_string(char *at)
{
	if (*at != '"')
		return NULL;
	for (at++; *at != '"'; at++)
		if (*at == '\\' || *at < ' ' || *at > '~')
			return NULL;
	return at + 1;
}

static char *skip_number(char *at)
{
	char *const start = at;

	while (isdigit((unsigned char)*at) || (*at == '.' && at > start))
		at++;
	return at > start ? at : NULL;
}

static char *skip_spaces(char *at)
{
	while (*at == ' ')
		at++;
	return at;
}

/* Jansson is several times slower, so it gets only the lines that are not this simple. */
static bool parse_simple_json(struct record *record, char *line)
{
	char *ends[2 * MOST_FIELDS], *at = line;
	size_t count = 0;

	do {
		char *key = skip_spaces(at + 1), *key_end = skip_string(key);

		if (count == MOST_FIELDS || !key_end || *key_end != ':')
			return false;

		char *value = skip_spaces(key_end + 1);
		const bool is_string = *value == '"';

		if (!(at = is_string ? skip_string(value) : skip_number(value)))
			return false;
		ends[2 * count] = key_end - 1;
		ends[2 * count + 1] = at - is_string;
		record->fields[count++] = (struct field){ key + 1, value + is_string };
	} while (*at == ',');
	if (at[0] != '}' || at[1])
		return false;
	for (size_t i = 0; i < 2 * count; i++)
		*ends[i] = '\0';
	record->count = count;
	return true;
}

static struct error *parse_any_json(struct record *record, const char *line)
{
	json_error_t problem;
	/* A wrapped duration does not fit Jansson's integers. */
	json_t *object = json_loads(line, JSON_DECODE_INT_AS_REAL, &problem);
	struct text flat = { 0 };

	if (!object)
		return error_new("bad JSON: %s", problem.text);

	const size_t count = flatten(object, text_stream(&flat));

	json_decref(object);
	record->storage = text_finish(&flat);
	if (count > MOST_FIELDS)
		return too_many_fields();
	for (const char *at = record->storage; record->count < count;) {
		const char *value = at + strlen(at) + 1;

		record->fields[record->count++] = (struct field){ at, value };
		at = value + strlen(value) + 1;
	}
	return NULL;
}

static struct error *parse_json(struct record *record, char *line)
{
	if (!parse_simple_json(record, line))
		TRY(parse_any_json(record, line));
	record->type = record_text(record, "type");
	return record->type ? NULL : error_new("a JSON record with no \"type\"");
}

struct error *record_parse(struct record *record, char *line)
{
	record->count = 0;
	record->storage = NULL;
	record->error = NULL;
	return line[0] == '{' ? parse_json(record, line) : parse_tabs(record, line);
}

static const char *fetch(struct record *record, const char *key, enum presence presence)
{
	const char *value = record_text(record, key);

	if (!value && presence == REQUIRED && !record->error)
		record->error = error_new("this %s has no \"%s\"", record->type, key);
	return value;
}

const char *record_name(struct record *record, const char *key, enum presence presence)
{
	const char *value = fetch(record, key, presence);

	return value ? name_of(value) : NULL;
}

static double parse_real(struct record *record, const char *key, const char *value)
{
	char text[64], *end = text;
	double number = NAN;

	if (strlen(value) < sizeof text) {
		/* Some writers follow the locale. */
		char *comma = strchr(memcpy(text, value, strlen(value) + 1), ',');

		if (comma)
			*comma = '.';
		number = strtod(text, &end);
	}
	if (end > text && !*end && fabs(number) <= 0x1p64)
		return number;
	if (!record->error)
		record->error = error_new("%s is \"%.40s\", which is not a number", key, value);
	return 0;
}

double record_real(struct record *record, const char *key, enum presence presence)
{
	const char *value = fetch(record, key, presence);

	return value ? parse_real(record, key, value) : 0;
}

uint64_t record_count(struct record *record, const char *key, enum presence presence)
{
	const char *value = fetch(record, key, presence);
	uint64_t count = 0;
	size_t size = 0;

	if (!value)
		return 0;
	for (; size < 19 && value[size] >= '0' && value[size] <= '9'; size++)
		count = 10 * count + (value[size] - '0');
	if (size && !value[size])
		return count;

	const double number = parse_real(record, key, value);

	return number < 0 || number >= 0x1p64 ? UINT64_MAX : (uint64_t)number;
}

bool record_knows(struct record *record, const char *what, uint64_t id, size_t count)
{
	if (id >= count && !record->error)
		record->error = error_new("no line above describes %s %" PRIu64, what, id);
	return !record->error;
}

uint64_t record_take_number(struct record *record, const char **at, char *separator)
{
	const char *const start = *at;
	uint64_t number = 0;

	while (isdigit((unsigned char)**at) && *at - start < 18)
		number = 10 * number + (*(*at)++ - '0');
	*separator = **at;
	if (*at == start || (*separator && *separator != ',' && *separator != ':')) {
		record->error =
			record->error ?: error_new("\"%.20s\" is not a list of numbers", start);
		*separator = '\0';
	}
	*at += *separator != '\0';
	return number;
}

void record_take_parts(struct record *record, const char **at, char *separator, uint64_t *parts,
		       size_t count)
{
	memset(parts, 0, count * sizeof *parts);
	for (size_t i = 0; i == 0 || *separator == ':'; i++) {
		const uint64_t part = record_take_number(record, at, separator);

		if (i < count)
			parts[i] = part;
	}
}

void put_text(FILE *out, const char *key, const char *value)
{
	if (!value)
		return;
	fprintf(out, "\t%s=", key);
	for (size_t i = 0; value[i] && i < LONGEST_VALUE; i++) {
		if ((unsigned char)value[i] < ' ' || value[i] == '=' || value[i] == '%')
			fprintf(out, "%%%02X", value[i]);
		else
			fputc(value[i], out);
	}
}

void put_count(FILE *out, const char *key, uint64_t value)
{
	fprintf(out, "\t%s=%" PRIu64, key, value);
}

void put_unless_zero(FILE *out, const char *key, uint64_t value)
{
	if (value)
		put_count(out, key, value);
}

void put_real(FILE *out, const char *key, double value, int decimals)
{
	fprintf(out, "\t%s=%.*f", key, decimals, value);
}

void put_parts(FILE *out, const uint64_t *parts, size_t count)
{
	while (count > 1 && parts[count - 1] == 0)
		count--;
	for (size_t i = 0; i < count; i++)
		fprintf(out, "%s%" PRIu64, i ? ":" : "", parts[i]);
}

void put_latencies(FILE *out, const struct histogram *histogram)
{
	AUTO_FREE char *text = histogram->total ? histogram_text(histogram) : NULL;

	put_text(out, "latencies", text);
}

void put_end(FILE *out, const char *run)
{
	fprintf(out, "\trun=%s\n", run);
}
