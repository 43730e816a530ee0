/* The rows of a listing as a Markdown table. */
#include "lib/report/listing.h"

#include "lib/base/text.h"
#include "lib/report/figures.h"
#include "lib/report/markdown.h"

#include <ctype.h>

struct columns {
	bool has_other, has_service, has_own, has_note;
};

static void put_heading(FILE *out, const char *capitals)
{
	fputs("| ", out);
	for (const char *at = capitals; *at; at++)
		fputc(at == capitals ? *at : tolower(*at), out);
	fputc(' ', out);
}

static void put_header(FILE *out, const struct listing *rows, struct columns columns)
{
	put_heading(out, rows->label);
	if (columns.has_other)
		put_heading(out, rows->other);
	if (columns.has_service)
		put_heading(out, "SERVICE");
	fprintf(out, "| %s | Gain at 50%% | Verdict ", columns.has_own ? "Total | Own" : "CPU");
	if (columns.has_note)
		put_heading(out, rows->note);
	fprintf(out, "|\n| --- %s%s| ---: %s| ---: | --- %s|\n", columns.has_other ? "| --- " : "",
		columns.has_service ? "| --- " : "", columns.has_own ? "| ---: " : "",
		columns.has_note ? "| --- " : "");
}

static void put_code(FILE *out, const char *text, int depth)
{
	fputs("| ", out);
	for (int i = 0; i < depth; i++)
		fputs("&emsp;", out);
	markdown_code(out, text);
	fputc(' ', out);
}

static void put_row(const struct terminal *terminal, const struct listed *row,
		    struct columns columns)
{
	const struct result *result = row->result;
	FILE *out = terminal->out;

	put_code(out, row->label, row->depth);
	if (columns.has_other)
		put_code(out, row->other, 0);
	if (columns.has_service)
		put_code(out, service_cell(row), 0);
	fputs("| ", out);
	print_share(terminal, result->total->cpu_share);
	if (columns.has_own) {
		fputs(" | ", out);
		print_share(terminal, result->total->own_share);
	}
	fputs(" | ", out);
	print_gain(terminal, result);
	fputs(" | ", out);
	markdown_text(out, marked_verdict(result));
	fputc(' ', out);
	if (columns.has_note)
		put_code(out, row->note, 0);
	fputs("|\n", out);
}

void listing_print_markdown(const struct listing *rows, const struct terminal *terminal,
			    bool has_own)
{
	struct columns columns = { .has_service = rows->names_services, .has_own = has_own };

	EACH (row, &rows->list) {
		columns.has_other |= row->other != NULL;
		columns.has_note |= row->note != NULL;
	}
	put_header(terminal->out, rows, columns);
	EACH (row, &rows->list)
		put_row(terminal, row, columns);
	fputc('\n', terminal->out);
}
