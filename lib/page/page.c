#include "lib/page/page.h"

/* The assembler reads the files, from the folder that the Makefile names. */
#define EMBED(name, files)        \
	extern const char name[]; \
	__asm__(".pushsection .rodata\n.globl " #name "\n" #name ":\n" files ".byte 0\n.popsection")
#define PART(file) ".incbin \"" PAGE_FOLDER "/" file "\"\n"

EMBED(page_markup, PART("page.html"));
EMBED(page_style, PART("page.css"));
/* clang-format off */
EMBED(page_script,
      PART("common.js") PART("subjects.js") PART("address.js") PART("axes.js") PART("curve.js")
      PART("source.js") PART("tree.js") PART("flame.js") PART("neighbours.js") PART("list.js")
      PART("scatter.js") PART("strip.js") PART("latency.js") PART("bars.js") PART("keys.js")
      PART("main.js"));
/* clang-format on */

/* Prints the markup up to a mark, and returns what follows that. */
static const char *copy_until(const char *markup, const char *mark, FILE *out)
{
	const char *found = strstr(markup, mark);

	fwrite(markup, 1, found - markup, out);
	return found + strlen(mark);
}

void page_write(struct view *view, const struct comparison *comparison, bool with_source, FILE *out)
{
	const char *markup = copy_until(page_markup, "/*STYLE*/", out);

	fputs(page_style, out);
	markup = copy_until(markup, "/*DATA*/", out);
	page_write_data(view, comparison, with_source, out);
	markup = copy_until(markup, "/*SCRIPT*/", out);
	fputs(page_script, out);
	fputs(markup, out);
}
