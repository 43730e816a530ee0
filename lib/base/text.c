#include "lib/base/text.h"

#include "lib/base/memory.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <wchar.h>

char *text_vformat(const char *format, va_list arguments)
{
	char *text;

	return must_exist(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *text_format(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	char *text = text_vformat(format, arguments);

	va_end(arguments);
	return text;
}

char *text_as_line(const char *text)
{
	char *line = text_as_utf8(text);

	for (char *at = line; *at; at++)
		if ((unsigned char)*at < ' ' || *at == 0x7f)
			*at = ' ';
	return line;
}

FILE *text_stream(struct text *text)
{
	if (!text->stream)
		text->stream = must_exist(open_memstream(&text->data, &text->size));
	return text->stream;
}

char *text_finish(struct text *text)
{
	fclose(text_stream(text));

	char *data = text->data;

	*text = (struct text){ 0 };
	return must_exist(data);
}

bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
	const size_t size = strlen(text), suffix_size = strlen(suffix);

	return size >= suffix_size && strcmp(text + size - suffix_size, suffix) == 0;
}

unsigned find_word(const char *const *words, const char *text)
{
	unsigned place = 0;

	while (words[place] && strcmp(words[place], text) != 0)
		place++;
	return place;
}

bool matches_pattern(const char *pattern, const char *text)
{
	const char *after_wildcard = NULL, *retry = NULL;

	while (*text) {
		if (*pattern == '%') {
			after_wildcard = ++pattern;
			retry = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (after_wildcard) {
			pattern = after_wildcard;
			text = ++retry;
		} else {
			return false;
		}
	}
	return pattern[strspn(pattern, "%")] == '\0';
}

bool path_ends_with(const char *path, const char *tail)
{
	const size_t size = strlen(path), tail_size = strlen(tail);

	return tail_size && ends_with(path, tail) &&
	       (size == tail_size || path[size - tail_size - 1] == '/');
}

const char *path_base(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

void path_tidy(char *path)
{
	char *const start = path + (*path == '/');
	char *out = start;
	size_t removable = 0;

	for (const char *in = start; *in;) {
		const size_t size = strcspn(in, "/");
		const bool is_parent = size == 2 && starts_with(in, "..");
		const char *part = in;

		in += size + (in[size] == '/');
		if (is_parent && removable) {
			removable--;
			while (out > start && *--out != '/')
				continue;
		} else if (size > 1 || (size == 1 && *part != '.')) {
			removable += !is_parent;
			if (out > start)
				*out++ = '/';
			out = (char *)memmove(out, part, size) + size;
		}
	}
	*out = '\0';
}

enum { REPLACEMENT = 0xfffd };

/* Decodes one character, whatever the locale, and returns its size. */
static size_t decode(const char *text, uint32_t *character)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *byte = (const unsigned char *)text;
	const size_t size = *byte < 0x80 ? 1 :
			    *byte < 0xc0 ? 0 :
			    *byte < 0xe0 ? 2 :
			    *byte < 0xf0 ? 3 :
					   4;
	uint32_t value = size > 1 ? *byte & (0xffU >> size) : *byte;
	size_t used = 1;

	for (; used < size && (byte[used] & 0xc0) == 0x80; used++)
		value = value << 6 | (byte[used] & 0x3f);
	if (used != size || value < least[size] || value > 0x10ffff ||
	    (value & ~0x7ffU) == 0xd800) {
		*character = REPLACEMENT;
		return 1;
	}
	*character = value;
	return size;
}

char *text_as_utf8(const char *text)
{
	char *copy = allocate(strlen(text) + 1, 3), *out = copy;

	while (*text) {
		uint32_t character;
		const size_t size = decode(text, &character);

		out = character == REPLACEMENT ? stpcpy(out, "\xef\xbf\xbd") :
						 mempcpy(out, text, size);
		text += size;
	}
	return copy;
}

static bool is_harmless(uint32_t character)
{
	const bool reorders = (character >= 0x202a && character <= 0x202e) ||
			      (character >= 0x2066 && character <= 0x2069);

	return character >= 0x20 && (character < 0x7f || character >= 0xa0) && !reorders &&
	       character != REPLACEMENT;
}

/* Prints one character unless `out` is NULL, steps past it, and returns its width. */
static int put_character(FILE *out, const char **text)
{
	uint32_t character;
	const size_t size = decode(*text, &character);
	const int width = is_harmless(character) ? wcwidth((wchar_t)character) : 1;

	if (out && is_harmless(character))
		fwrite(*text, 1, size, out);
	else if (out)
		fputc(character == '\t' ? ' ' : '?', out);
	*text += size;
	return width < 0 ? 1 : width;
}

void text_print(FILE *out, const char *text)
{
	while (*text)
		put_character(out, &text);
}

void text_print_indented(FILE *out, const char *text)
{
	while (*text) {
		fputs("  ", out);
		while (*text && *text != '\n')
			put_character(out, &text);
		fputc('\n', out);
		text += *text == '\n';
	}
}

int text_width(const char *text)
{
	int width = 0;

	while (*text)
		width += put_character(NULL, &text);
	return width;
}

int text_print_clipped(FILE *out, const char *text, int width)
{
	const int whole = text_width(text);
	int used = 0;

	if (whole <= width) {
		text_print(out, text);
		return whole;
	}
	for (const char *ahead = text; used + put_character(NULL, &ahead) <= width - 2;)
		used += put_character(out, &text);
	return used + (width >= 2 ? fprintf(out, "..") : 0);
}

int text_print_label(FILE *out, const char *text, int width)
{
	const char *colon = strrchr(text, ':');
	int left = text_width(text);

	if (left <= width || width < 2 || !colon || !colon[1] ||
	    colon[1 + strspn(colon + 1, "0123456789")])
		return text_print_clipped(out, text, width);
	while (left > width - 2)
		left -= put_character(NULL, &text);
	fputs("..", out);
	text_print(out, text);
	return left + 2;
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

struct count_text count_format(uint64_t count)
{
	struct count_text result;
	char digits[24], *out = result.text;
	const int size = snprintf(digits, sizeof digits, "%" PRIu64, count);

	for (int i = 0; i <= size; i++) {
		if (i > 0 && i < size && (size - i) % 3 == 0)
			*out++ = ',';
		*out++ = digits[i];
	}
	return result;
}

struct error *parse_integer(const char *what, const char *text, long low, long high, long *value)
{
	char *end;

	errno = 0;
	*value = strtol(text, &end, 10);
	if (end > text && !*end && !errno && *value >= low && *value <= high)
		return NULL;

	struct error *error = error_new("\"%s\" is not a valid %s", text, what);

	return high == LONG_MAX ?
		       error_advise(error, "Give a whole number, %ld or more.", low) :
		       error_advise(error, "Give a whole number from %ld to %ld.", low, high);
}
