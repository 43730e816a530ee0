/* Lines, errors, and how a node joins. */
#include "lib/link/protocol.h"

#include "lib/control/option_table.h"
#include "lib/link/messages.h"

#include <math.h>

bool next_record(char **text, struct record *record)
{
	char *line = **text ? *text : NULL;

	record->error = NULL;
	if (!line)
		return false;
	*text = strchrnul(line, '\n');
	if (**text)
		*(*text)++ = '\0';

	struct error *error =
		*line == '{' ? error_new("a record in JSON") : record_parse(record, line);

	record->error = error;
	return !error;
}

FILE *begin_line(struct text *text, const char *type)
{
	fputs(type, text_stream(text));
	return text_stream(text);
}

void end_line(FILE *out)
{
	put_end(out, "");
}

char *error_as_message(const struct error *error)
{
	AUTO_FREE char *cause = text_as_line(error->cause);

	return text_format("%s\n%s", cause, error->remedy ?: "");
}

struct error *error_from_message(const char *text)
{
	const char *end = strchrnul(text, '\n');
	struct error *error = error_new("%.*s", (int)(end - text), text);

	return end[0] && end[1] ? error_advise(error, "%s", end + 1) : error;
}

void write_hello(struct text *text, const struct hello *hello)
{
	FILE *out = begin_line(text, "hello");

	put_count(out, "protocol", hello->protocol);
	put_text(out, "version", hello->version);
	put_text(out, "program", hello->program);
	put_text(out, "command", hello->command);
	put_text(out, "host", hello->host);
	put_text(out, "service", hello->service);
	put_count(out, "rank", hello->rank);
	put_count(out, "ranks", hello->ranks);
	end_line(out);
}

static const char *short_name(struct record *record, const char *key, size_t longest)
{
	const char *value = record_text(record, key);

	return value ? name_of_part(value, longest) : NULL;
}

struct error *read_hello(char *text, struct hello *hello)
{
	enum { LONGEST_NAME = 64, LONGEST_COMMAND = 1000 };
	struct record record;

	if (!next_record(&text, &record))
		return record.error ?: error_new("an empty hello");
	*hello = (struct hello){ record_count(&record, "protocol", REQUIRED),
				 short_name(&record, "version", LONGEST_NAME) ?: name_of("?"),
				 short_name(&record, "program", LONGEST_NAME) ?: name_of("?"),
				 short_name(&record, "command", LONGEST_COMMAND) ?: name_of(""),
				 short_name(&record, "host", LONGEST_NAME) ?: name_of(""),
				 short_name(&record, "service", LONGEST_NAME),
				 record_count(&record, "rank", OPTIONAL),
				 record_count(&record, "ranks", OPTIONAL) };
	return record.error;
}

static void write_setting(struct text *text, const char *name, const char *value)
{
	FILE *out = begin_line(text, "set");

	put_text(out, "name", name);
	put_text(out, "value", value);
	end_line(out);
}

bool options_concern_the_whole(const struct options *options)
{
	return strcmp(options->output, COZ_DEFAULT_PROFILE) != 0 || options->fixed.count ||
	       options->speedup != ANY_SPEEDUP || options->focus.under.count ||
	       options->focus.threads.count;
}

struct error *options_overruled(void)
{
	return error_new(
		"the first to join has chosen -o, --fixed-*, --under and --thread, so those given here are ignored");
}

void write_welcome(struct text *text, const char *service, const struct options *options)
{
	AUTO_FREE char *slowdown = text_format("%.17g", options->max_slowdown);
	AUTO_FREE char *folder = getcwd(NULL, 0);
	AUTO_FREE char *path = text_format("%s/%s", folder ?: ".", options->output);

	write_setting(text, "service", service);
	write_setting(text, "output",
		      options->output[0] == '/' || strcmp(options->output, "-") == 0 ?
			      options->output :
			      path);
	write_setting(text, "max-slowdown", slowdown);
	EACH (name, &options->focus.under)
		write_setting(text, "under", *name);
	EACH (name, &options->focus.threads)
		write_setting(text, "thread", *name);
	EACH (location, &options->fixed)
		write_setting(text,
			      location->kind == LOCATION_LINE ? "fixed-line" : "fixed-function",
			      location->text);
}

struct error *read_welcome(char *text, struct options *options)
{
	/* No other, or a director could have us run a command. */
	static const char *const shared[] = { "service", "output",     "max-slowdown",	 "under",
					      "thread",	 "fixed-line", "fixed-function", NULL };
	const double own_limit = options->max_slowdown;
	struct record record;

	options->focus.under.count = options->focus.threads.count = options->fixed.count = 0;
	while (next_record(&text, &record)) {
		const char *name = shared[find_word(shared, record_text(&record, "name") ?: "")];

		if (name)
			TRY(options_set(options, name, record_text(&record, "value")));
	}
	options->max_slowdown = fmin(options->max_slowdown, own_limit);
	return record.error;
}
