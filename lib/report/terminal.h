/* What the output can show: its width, colours and characters. */
#ifndef COZ_TERMINAL_H
#define COZ_TERMINAL_H

#include "lib/base/error.h"

#include <stdbool.h>
#include <stdint.h>

struct terminal {
	FILE *out;
	int width;
	bool has_colour, has_unicode;
	bool is_markdown; /* paragraphs and listings are written as that, at any width */
};

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_GOOD, STYLE_BAD, STYLE_NOTICE };

struct terminal terminal_for(FILE *out);
struct terminal terminal_for_markdown(FILE *out);
void terminal_style(const struct terminal *terminal, enum style style);

/* An empty line between paragraphs. */
void terminal_gap(const struct terminal *terminal);

/* Prints text in exactly `width` columns, cut or padded. */
void terminal_cell(const struct terminal *terminal, const char *text, int width);

/* Prints a line of source with its tabs expanded, cut to `width` columns. */
void terminal_source(const struct terminal *terminal, const char *text, int width);

/* Prints text wrapped at spaces. Lines after the first are indented. */
PRINTF_LIKE(3)
void terminal_paragraph(const struct terminal *terminal, int indent, const char *format, ...);

/* Likewise, in a style and with no indent. */
PRINTF_LIKE(3)
void terminal_styled(const struct terminal *terminal, enum style style, const char *format, ...);

/* Prints one line of our own words as it is. */
PRINTF_LIKE(3)
void terminal_styled_line(const struct terminal *terminal, enum style style, const char *format,
			  ...);

/* Like terminal_paragraph(), on a line that is already filled up to `indent`. */
PRINTF_LIKE(3)
void terminal_continue(const struct terminal *terminal, int indent, const char *format, ...);

#endif
