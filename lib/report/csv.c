/* `coz report --csv`, as in RFC 4180. */
#include "lib/report/report.h"

#include "lib/base/text.h"

#include <math.h>

/* A spreadsheet would run such a cell. It may trim the cell first. */
static bool may_be_formula(const char *text)
{
	const char first = text[strspn(text, " ")];

	return first && (strchr("=+-@", first) || (unsigned char)first < ' ');
}

static void put_cell(FILE *out, const char *text)
{
	AUTO_FREE char *valid = text_as_utf8(text ?: "");
	/* Some spreadsheets also split at a semicolon or a tab. */
	const bool is_quoted = strpbrk(valid, ",;\"\t\r\n");

	fputs(is_quoted ? "\"" : "", out);
	fputs(may_be_formula(valid) ? "'" : "", out);
	for (const char *at = valid; *at; at++) {
		if (*at == '"')
			fputc('"', out);
		fputc((unsigned char)*at < ' ' && !strchr("\t\n", *at) ? '?' : *at, out);
	}
	fputs(is_quoted ? "\"," : ",", out);
}

static void put_number(FILE *out, double value)
{
	if (isfinite(value))
		fprintf(out, "%.6g", value);
	fputc(',', out);
}

static void put_estimate(FILE *out, struct estimate estimate)
{
	put_number(out, estimate.value);
	put_number(out, estimate.low);
	put_number(out, estimate.high);
}

static void put_path(FILE *out, const struct subject *path)
{
	if (path->caller)
		put_path(out, path->caller);
	fprintf(out, "%s%s", path->caller ? " > " : "", path->function);
}

static void put_row(FILE *out, const struct analysis *analysis, const struct result *result)
{
	put_cell(out, result->subject->location);
	put_cell(out, result->subject->function);
	put_cell(out, result->point->name);
	put_cell(out, point_kind_name(result->point->kind));
	put_estimate(out, result->curve.slope);
	put_cell(out, verdict_name(result->verdict));
	put_estimate(out, result->curve.half);
	put_number(out, result->curve.knee);
	put_cell(out, result->is_upper_bound ? "true" : "false");
	put_number(out, result->total->cpu_share);
	put_number(out, result->total->own_share);
	fprintf(out, "%zu,", result->experiments);
	put_cell(out, result_thread_name(analysis, result));
	put_number(out, result_kernel_share(result));
	put_number(out, result_wait_share(result));
	if (result->subject->kind == SUBJECT_PATH) {
		struct text text = { 0 };

		put_path(text_stream(&text), result->subject);

		AUTO_FREE char *path = text_finish(&text);

		put_cell(out, path);
	}
	fprintf(out, "%s,%s\n", basis_name(result), metric_name(result->metric));
}

void report_csv(const struct analysis *analysis, FILE *out)
{
	fprintf(out,
		"location,function,point,kind,slope,interval_low,interval_high,verdict,"
		"gain,gain_interval_low,gain_interval_high,knee,upper_bound,cpu_share,own_share,experiments,"
		"thread,kernel_share,wait_share,%sbasis,metric\n",
		analysis->options.by == SUBJECT_PATH ? "path," : "");
	EACH (result, &analysis->results)
		put_row(out, analysis, *result);
}
