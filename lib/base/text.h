/* Building, matching and safely printing text. */
#ifndef COZ_TEXT_H
#define COZ_TEXT_H

#include "lib/base/error.h"

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>

/* The caller frees what these four return. */
PRINTF_LIKE(1) __attribute__((returns_nonnull)) char *text_format(const char *format, ...);
__attribute__((format(printf, 1, 0), returns_nonnull)) char *text_vformat(const char *format,
									  va_list arguments);
/* Valid UTF-8: every stray byte becomes U+FFFD. */
char *text_as_utf8(const char *text);
/* That, with a space for each control character. */
char *text_as_line(const char *text);

/* A stream into memory. Starts zeroed; text_finish() hands over the string. */
struct text {
	FILE *stream;
	char *data;
	size_t size;
};

FILE *text_stream(struct text *text);
char *text_finish(struct text *text);

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
/* The place of `text` among the words, or else that of the NULL which ends them. */
unsigned find_word(const char *const *words, const char *text);
/* `%` in the pattern stands for any run of characters. */
bool matches_pattern(const char *pattern, const char *text);
/* Whether `tail` is `path`, or its last components. */
bool path_ends_with(const char *path, const char *tail);
const char *path_base(const char *path);
/* Removes `.`, `..` and doubled slashes, in place. */
void path_tidy(char *path);

/* Prints text from outside so that it cannot steer a terminal. */
void text_print(FILE *out, const char *text);
/* Likewise, but keeps the lines, and indents each. */
void text_print_indented(FILE *out, const char *text);
/* Prints at most `width` columns, marking a cut, and returns the number used. */
int text_print_clipped(FILE *out, const char *text, int width);
/* Likewise, but FILE:LINE loses its start and not its end. */
int text_print_label(FILE *out, const char *text, int width);
int text_width(const char *text);

/* "" for one, else "s". */
const char *plural(uint64_t count);

struct count_text {
	char text[32];
};

/* With commas between thousands. */
struct count_text count_format(uint64_t count);

MUST_CHECK struct error *parse_integer(const char *what, const char *text, long low, long high,
				       long *value);

/* For use where `name` is an option's. */
#define IS_OPTION(word) (strcmp(name, word) == 0)

#endif
