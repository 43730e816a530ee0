#include "lib/report/values.h"

#include "lib/base/text.h"

#include <math.h>

json_t *text_value(const char *text)
{
	AUTO_FREE char *valid = text ? text_as_utf8(text) : NULL;

	return valid ? json_string(valid) : json_null();
}

json_t *real_value(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

json_t *reals_value(const double *values, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, real_value(values[i]));
	return list;
}

json_t *count_value(uint64_t count)
{
	return json_integer(count > INT64_MAX ? INT64_MAX : (json_int_t)count);
}

json_t *interval_value(struct estimate estimate)
{
	if (!isfinite(estimate.low) || !isfinite(estimate.high))
		return json_null();
	return json_pack("[ff]", estimate.low, estimate.high);
}

json_t *members_value(const struct subject *set)
{
	json_t *locations = json_array();

	EACH (member, &set->members)
		json_array_append_new(locations, text_value((*member)->location));
	return locations;
}

json_t *warnings_value(const warning_list *warnings)
{
	json_t *list = json_array();

	EACH (warning, warnings)
		json_array_append_new(list, json_pack("{so so}", "code", text_value(warning->code),
						      "message", text_value(warning->message)));
	return list;
}

json_t *object_value(const struct json_field *fields, size_t count)
{
	json_t *object = json_object();

	for (size_t i = 0; i < count; i++)
		json_object_set_new(object, fields[i].key, fields[i].value);
	return object;
}

/* A `<` can only be in a string, and could end the element. */
static int put_for_page(const char *text, size_t size, void *out)
{
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(text[i], out);
	}
	return 0;
}

static void put_value(const struct json_writer *writer, json_t *value)
{
	if (writer->is_for_page)
		json_dump_callback(must_exist(value), put_for_page, writer->out,
				   JSON_ENCODE_ANY | JSON_COMPACT | JSON_REAL_PRECISION(6));
	else
		json_dumpf(must_exist(value), writer->out,
			   JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
	json_decref(value);
}

static void end_list(struct json_writer *writer)
{
	if (writer->in_list)
		fputs(writer->has_items ? "\n  ]" : "]", writer->out);
	writer->in_list = writer->has_items = false;
}

static void put_key(struct json_writer *writer, const char *key)
{
	end_list(writer);
	fprintf(writer->out, "%c\n  \"%s\": ", writer->has_fields ? ',' : '{', key);
	writer->has_fields = true;
}

void write_field(struct json_writer *writer, const char *key, json_t *value)
{
	put_key(writer, key);
	put_value(writer, value);
}

void write_list(struct json_writer *writer, const char *key)
{
	put_key(writer, key);
	fputc('[', writer->out);
	writer->in_list = true;
}

void write_item(struct json_writer *writer, json_t *value)
{
	fputs(writer->has_items ? ",\n    " : "\n    ", writer->out);
	put_value(writer, value);
	writer->has_items = true;
}

void write_end(struct json_writer *writer)
{
	end_list(writer);
	fputs("\n}\n", writer->out);
}
