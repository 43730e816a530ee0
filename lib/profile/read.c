/* Splits a profile into lines, and decides which bad ones a crash explains. */
#include "lib/profile/interpret.h"

#include "lib/base/text.h"

#include <ctype.h>
#include <errno.h>
#include <sys/param.h>

enum { INITIALS = 32 };

struct line_reader {
	FILE *in;
	char *buffer;
	size_t begin, end, number;
	bool is_terminated; /* the last line given had its newline */
	/* By the initials of a type and of its last field. */
	uint8_t fewest_digits[INITIALS][INITIALS];
};

enum { BUFFER = LONGEST_PROFILE_LINE + 2 };

/* Gives NULL at the end. A line that fills the buffer is given cut. */
static char *next_line(struct line_reader *reader, size_t *size)
{
	char *newline = memchr(reader->buffer + reader->begin, '\n', reader->end - reader->begin);

	if (!newline) {
		reader->end -= reader->begin;
		memmove(reader->buffer, reader->buffer + reader->begin, reader->end);
		reader->begin = 0;
		reader->end +=
			fread(reader->buffer + reader->end, 1, BUFFER - reader->end, reader->in);
		if (reader->end == 0)
			return NULL;
		newline = memchr(reader->buffer, '\n', reader->end);
	}

	char *line = reader->buffer + reader->begin;

	*size = newline ? (size_t)(newline - line) : reader->end - reader->begin;
	reader->is_terminated = newline;
	reader->begin += *size + reader->is_terminated;
	reader->number++;
	while (*size && (line[*size - 1] == '\r' || line[*size - 1] == ' '))
		--*size;
	line[*size] = '\0';
	return line;
}

static char *skip_lead(char *line)
{
	line += starts_with(line, "\xef\xbb\xbf") ? 3 : 0;
	return line + strspn(line, " \t");
}

static char *next_filled_line(struct line_reader *reader, size_t *size)
{
	char *line;

	do
		line = next_line(reader, size);
	while (line && skip_lead(line) == line + *size && *size <= LONGEST_PROFILE_LINE);
	return line;
}

/* Coz's records end in a number, and nothing but the line's end shows that it is whole. An editor
 * may drop that too, so only a number that is shorter than any before it in such a record counts as
 * cut. */
static struct error *check_last_number(struct line_reader *reader, const struct record *record)
{
	const struct field *last = record->count ? &record->fields[record->count - 1] : NULL;

	if (!last || !isdigit((unsigned char)last->value[0]))
		return NULL;

	const size_t digits = strlen(last->value);
	uint8_t *fewest = &reader->fewest_digits[record->type[0] & (INITIALS - 1)]
						[last->key[0] & (INITIALS - 1)];

	if (!reader->is_terminated && digits < *fewest)
		return error_new("the last number is cut short");
	if (!*fewest || digits < *fewest)
		*fewest = MIN(digits, UINT8_MAX);
	return NULL;
}

static struct error *read_line(struct line_reader *reader, struct interpreter *interpreter,
			       char *line, size_t size)
{
	struct record record;

	if (size > LONGEST_PROFILE_LINE)
		return error_new("the line is longer than %d bytes", LONGEST_PROFILE_LINE);
	if (strlen(line) != size)
		return error_new("this is binary data, or text in UTF-16");
	if (memchr(line, '\r', size))
		return error_advise(error_new("lines end in a carriage return alone"),
				    "Convert the file: tr '\\r' '\\n'");
	line = skip_lead(line);

	/* Another file has been joined on to a line that was cut short. */
	char *joined = strstr(line + 1, START_OF_RUN);

	interpreter->profile->torn_lines += joined != NULL;

	const bool is_json = line[0] == '{';
	struct error *error =
		record_parse(&record, joined ?: line) ?:
			(is_json || (interpreter->run && interpreter->run->id) ? NULL : check_last_number(reader, &record)) ?:
			interpret(interpreter, &record);

	free(record.storage);
	return error;
}

static bool starts_run(const char *line)
{
	return starts_with(line, "startup\t") || (line[0] == '{' && strstr(line, "\"startup\""));
}

static struct error *locate(struct error *error, const char *name, size_t number, bool is_profile)
{
	AUTO_FREE char *cause = error->cause;

	error->cause = text_format("%s:%zu: %s", name, number, cause);
	if (error->remedy)
		return error;
	return error_advise(
		error, is_profile ? "Mend or delete that line; coz-profile(5) has the format." :
				    "This is not a profile. `coz run` writes one.");
}

struct error *profile_read_stream(struct profile *profile, FILE *in, const char *name)
{
	AUTO_FREE char *buffer = must_exist(malloc(BUFFER + 1));
	struct line_reader reader = { .in = in, .buffer = buffer };
	struct interpreter interpreter = { .profile = profile };
	size_t size;

	for (char *line = next_filled_line(&reader, &size); line;) {
		const bool is_first = starts_run(line);
		struct error *error = read_line(&reader, &interpreter, line, size);
		const size_t number = reader.number;
		const bool may_be_torn =
			(interpreter.run || is_first) && size <= LONGEST_PROFILE_LINE;
		const bool was_terminated = reader.is_terminated;

		line = next_filled_line(&reader, &size);
		if (!error)
			continue;
		/* A crash cuts the last line short, and the next run starts after it. */
		if (error->remedy || !may_be_torn ||
		    (line ? !starts_run(skip_lead(line)) : was_terminated))
			return locate(error, name, number, interpreter.run);
		error_free(error);
		profile->torn_lines++;
	}
	return ferror(in) ? error_from_errno("cannot read %s", name) : NULL;
}

struct error *profile_read_file(struct profile *profile, const char *path)
{
	if (strcmp(path, "-") == 0)
		return profile_read_stream(profile, stdin, "standard input");

	AUTO_FCLOSE FILE *in = fopen(path, "re");

	if (in)
		return profile_read_stream(profile, in, path);
	if (errno != ENOENT)
		return error_from_errno("cannot read %s", path);
	return error_advise(error_from_errno("cannot read %s", path),
			    "`coz run` writes a profile. Name the file if it is another one.");
}
