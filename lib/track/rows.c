#include "lib/track/rows.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/report/values.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

enum { COUNT_WIDTH = 12 };

/* The pic that has that column in `set`, or in any set; NULL if none does. */
static const struct pic *pic_at(const struct plan *plan, unsigned column, size_t set)
{
	EACH (pic, &plan->pics)
		if (pic->column == column && (set == EVERY_SET || pic_is_in(pic, set)))
			return pic;
	return NULL;
}

/* Cycles come first. */
static unsigned column_in_place(unsigned place)
{
	return (place + CYCLES_COLUMN) % TRACK_COLUMNS;
}

static const char *heading(unsigned column)
{
	AUTO_FREE char *numbered = text_format("pic%u", column);

	return column == CYCLES_COLUMN ? "cycles" : name_of(numbered);
}

static struct reading reading_of(const struct rows *rows, const struct row *row,
				 const struct pic *pic)
{
	struct reading reading = row->readings[pic - rows->plan->pics.items];

	if (pic->column == CYCLES_COLUMN)
		reading.value = llround((double)reading.value * rows->cycles_per_nanosecond);
	return reading;
}

static double counted_share(struct reading reading)
{
	return (double)reading.running / (double)reading.enabled;
}

void rows_print_header(const struct rows *rows)
{
	if (rows->as_json)
		return;
	fprintf(rows->out, "%8s%s %7s %10s", "time", rows->plan->follows_fork ? "     pid" : "",
		"lwp", "event");
	for (unsigned place = 0; place < TRACK_COLUMNS; place++)
		if (pic_at(rows->plan, column_in_place(place), EVERY_SET))
			fprintf(rows->out, " %*s", COUNT_WIDTH, heading(column_in_place(place)));
	fputc('\n', rows->out);
}

static void print_counts(const struct rows *rows, const struct row *row)
{
	for (unsigned place = 0; place < TRACK_COLUMNS; place++) {
		const struct pic *pic = pic_at(rows->plan, column_in_place(place), row->set);

		if (pic && reading_is_known(reading_of(rows, row, pic)))
			fprintf(rows->out, " %*" PRIu64, COUNT_WIDTH,
				reading_estimate(reading_of(rows, row, pic)));
		else if (pic_at(rows->plan, column_in_place(place), EVERY_SET))
			fprintf(rows->out, " %*s", COUNT_WIDTH, "-");
	}
}

static void print_doubts(const struct rows *rows, const struct row *row)
{
	EACH (pic, &rows->plan->pics) {
		const struct reading reading = reading_of(rows, row, pic);

		if (!pic_is_in(pic, row->set))
			continue;
		if (!reading_is_known(reading))
			fprintf(rows->out, " # %s not counted", heading(pic->column));
		if (reading_is_scaled(reading))
			fprintf(rows->out, " # %s scaled from %.0f%%", heading(pic->column),
				floor(100 * counted_share(reading)));
		if (reading_is_partial(reading))
			fprintf(rows->out, " # %s partial", heading(pic->column));
	}
}

static void print_remark(const struct rows *rows, const char *text)
{
	fputs(" # ", rows->out);
	text_print(rows->out, text);
}

static void print_text(const struct rows *rows, const struct row *row, double time)
{
	fprintf(rows->out, "%8.3f", time);
	if (rows->plan->follows_fork)
		fprintf(rows->out, " %7d", row->pid);
	fprintf(rows->out, " %7d %10s", row->lwp, row->event);
	if (row->readings)
		print_counts(rows, row);
	if (rows->plan->sets.count > 1)
		print_remark(rows, rows->plan->sets.items[row->set]);
	if (row->child)
		fprintf(rows->out, " # %d", row->child);
	if (row->name)
		print_remark(rows, row->name);
	if (row->readings)
		print_doubts(rows, row);
	fputc('\n', rows->out);
}

static void add_counts(const struct rows *rows, const struct row *row, json_t *object)
{
	json_t *events = json_object(), *scaled = json_object(), *partial = json_array();

	EACH (pic, &rows->plan->pics) {
		const struct reading reading = reading_of(rows, row, pic);
		const char *key = heading(pic->column);

		if (!pic_is_in(pic, row->set))
			continue;
		json_object_set_new(object, key,
				    reading_is_known(reading) ?
					    count_value(reading_estimate(reading)) :
					    json_null());
		if (pic->column != CYCLES_COLUMN)
			json_object_set_new(events, key, text_value(pic->event.name));
		if (reading_is_scaled(reading))
			json_object_set_new(scaled, key, real_value(counted_share(reading)));
		if (reading_is_partial(reading))
			json_array_append_new(partial, json_string(key));
	}
	json_object_update_new(object, json_pack("{so so so}", "events", events, "scaled", scaled,
						 "partial", partial));
}

static json_t *row_value(const struct rows *rows, const struct row *row, double time)
{
	json_t *object =
		json_pack("{sf si si ss so}", "time", time, "pid", row->pid, "lwp", row->lwp,
			  "event", row->event, "set", text_value(rows->plan->sets.items[row->set]));

	if (row->child)
		json_object_set_new(object, "child", json_integer(row->child));
	if (row->name)
		json_object_set_new(object, "name", text_value(row->name));
	if (row->readings)
		add_counts(rows, row, object);
	return object;
}

static void print_json(const struct rows *rows, json_t *object)
{
	json_dumpf(object, rows->out, JSON_REAL_PRECISION(12) | JSON_ENSURE_ASCII);
	fputc('\n', rows->out);
	json_decref(object);
}

/* A row that had to wait for its totals must not turn time back. */
static double seconds_at(struct rows *rows, uint64_t time)
{
	rows->latest = MAX(MAX(rows->latest, rows->began), time);
	return round((double)(rows->latest - rows->began) / MICROSECOND) / 1e6;
}

void rows_print(struct rows *rows, const struct row *row)
{
	if (rows->as_json)
		print_json(rows, row_value(rows, row, seconds_at(rows, row->time)));
	else
		print_text(rows, row, seconds_at(rows, row->time));
}

static double per_visit(struct reading reading, uint64_t visits)
{
	return reading_is_known(reading) ? (double)reading_estimate(reading) / (double)visits : NAN;
}

static void print_json_per_visit(struct rows *rows, const struct row *row, uint64_t visits)
{
	json_t *object = row_value(rows, row, seconds_at(rows, row->time)), *each = json_object();

	EACH (pic, &rows->plan->pics)
		if (pic_is_in(pic, row->set))
			json_object_set_new(
				each, heading(pic->column),
				real_value(per_visit(reading_of(rows, row, pic), visits)));
	json_object_update_new(
		object, json_pack("{so so}", "visits", count_value(visits), "per_visit", each));
	print_json(rows, object);
}

void rows_print_per_visit(struct rows *rows, const struct row *row, uint64_t visits)
{
	const char *separator = ", per visit: ";

	if (rows->as_json) {
		print_json_per_visit(rows, row, visits);
		return;
	}
	fputc('"', rows->out);
	text_print(rows->out, row->name);
	fprintf(rows->out, "\": %" PRIu64 " visit%s", visits, plural(visits));
	EACH (pic, &rows->plan->pics) {
		const double each = per_visit(reading_of(rows, row, pic), visits);

		if (!pic_is_in(pic, row->set) || !isfinite(each))
			continue;
		fprintf(rows->out, each >= 999.5 ? "%s%.0f %s" : "%s%.3g %s", separator, each,
			pic->column == CYCLES_COLUMN ? "cycles" : pic->event.name);
		separator = ", ";
	}
	if (visits)
		print_doubts(rows, row);
	fputc('\n', rows->out);
}
