#include "lib/report/terminal.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/report/markdown.h"
#include "runtime/abi.h"

#include <inttypes.h>
#include <langinfo.h>
#include <sys/ioctl.h>
#include <sys/param.h>

enum { NARROWEST = 40, WIDEST = 1000, WIDTH_OF_A_FILE = 132 };

struct terminal terminal_for(FILE *out)
{
	const char *columns = getenv("COLUMNS"), *kind = getenv("TERM"),
		   *plain = getenv("NO_COLOR");
	struct winsize size = { 0 };
	long width = columns ? strtol(columns, NULL, 10) : 0;

	if (width <= 0)
		width = ioctl(fileno(out), TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col :
										    WIDTH_OF_A_FILE;
	return (struct terminal){
		.out = out,
		.width = (int)MIN(MAX(width, NARROWEST), WIDEST),
		.has_colour = (isatty(fileno(out)) || getenv(COZ_COLOUR_VARIABLE)) &&
			      !(plain && *plain) && kind && strcmp(kind, "dumb") != 0,
		.has_unicode = strcmp(nl_langinfo(CODESET), "UTF-8") == 0,
	};
}

struct terminal terminal_for_markdown(FILE *out)
{
	return (struct terminal){ out, WIDEST, .has_unicode = true, .is_markdown = true };
}

void terminal_gap(const struct terminal *terminal)
{
	if (!terminal->is_markdown)
		fputc('\n', terminal->out);
}

void terminal_style(const struct terminal *terminal, enum style style)
{
	static const char *const codes[] = { "0", "1", "2", "32", "31", "33" };

	if (terminal->has_colour)
		fprintf(terminal->out, "\033[%sm", codes[style]);
}

void terminal_cell(const struct terminal *terminal, const char *text, int width)
{
	fprintf(terminal->out, "%*s", width - text_print_label(terminal->out, text, width), "");
}

void terminal_source(const struct terminal *terminal, const char *text, int width)
{
	enum { TAB_WIDTH = 4 };
	AUTO_FREE char *expanded = allocate(strlen(text) + 1, TAB_WIDTH);
	size_t size = 0;

	for (; *text; text++) {
		do
			expanded[size++] = (char)(*text == '\t' ? ' ' : *text);
		while (*text == '\t' && size % TAB_WIDTH);
	}
	text_print_clipped(terminal->out, expanded, width);
}

static void print_markdown(const struct terminal *terminal, const char *emphasis, const char *text)
{
	fputs(emphasis, terminal->out);
	markdown_text(terminal->out, text);
	fprintf(terminal->out, "%s\n\n", emphasis);
}

static void print_wrapped(const struct terminal *terminal, int column, int indent, char *text)
{
	if (terminal->is_markdown) {
		print_markdown(terminal, "", text);
		return;
	}
	for (char *rest = text; rest;) {
		for (char *words = strsep(&rest, "\n"); words;) {
			const char *word = strsep(&words, " ");
			const int width = text_width(word);

			if (column > indent && column + 1 + width >= terminal->width)
				column = fprintf(terminal->out, "\n%*s", indent, "") - 1;
			else if (column > indent)
				column += fprintf(terminal->out, " ");
			text_print(terminal->out, word);
			column += width;
		}
		column = fprintf(terminal->out, "\n%*s", rest ? indent : 0, "") - 1;
	}
}

void terminal_paragraph(const struct terminal *terminal, int indent, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *text = text_vformat(format, arguments);

	va_end(arguments);
	print_wrapped(terminal, 0, indent, text);
}

void terminal_styled(const struct terminal *terminal, enum style style, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *text = text_vformat(format, arguments);

	va_end(arguments);
	terminal_style(terminal, style);
	if (terminal->is_markdown && style == STYLE_BOLD)
		print_markdown(terminal, "**", text);
	else
		print_wrapped(terminal, 0, 0, text);
	terminal_style(terminal, STYLE_PLAIN);
}

void terminal_styled_line(const struct terminal *terminal, enum style style, const char *format,
			  ...)
{
	va_list arguments;

	va_start(arguments, format);
	terminal_style(terminal, style);
	vfprintf(terminal->out, format, arguments);
	terminal_style(terminal, STYLE_PLAIN);
	fputc('\n', terminal->out);
	va_end(arguments);
}

void terminal_continue(const struct terminal *terminal, int indent, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *text = text_vformat(format, arguments);

	va_end(arguments);
	print_wrapped(terminal, indent, indent, text);
}
