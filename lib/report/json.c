/* `coz report --json`. */
#include "lib/report/report.h"

#include "lib/report/values.h"

static json_t *curve_value(const struct curve *curve)
{
	json_t *list = json_array();

	EACH (point, &curve->points)
		json_array_append_new(list,
				      json_pack("{sf so so sI}", "speedup", point->speedup, "gain",
						real_value(point->gain.value), "interval",
						interval_value(point->gain), "experiments",
						(json_int_t)point->experiments));
	return list;
}

static json_t *result_value(const struct analysis *analysis, const struct result *result)
{
	const struct subject_total *total = &analysis->totals[result->subject->index];
	const struct {
		const char *key;
		json_t *value;
	} fields[] = {
		{ "location", text_value(result->subject->location) },
		{ "function", text_value(result->subject->function) },
		{ "point", text_value(result->point->name) },
		{ "kind", text_value(point_kind_name(result->point->kind)) },
		{ "slope", real_value(result->curve.slope.value) },
		{ "interval", interval_value(result->curve.slope) },
		{ "verdict", text_value(verdict_name(result->verdict)) },
		{ "gain", real_value(result->curve.half.value) },
		{ "gain_interval", interval_value(result->curve.half) },
		{ "knee", real_value(result->curve.knee) },
		{ "upper_bound", json_boolean(result->is_upper_bound) },
		{ "cpu_share", real_value(total->cpu_share) },
		{ "own_share", real_value(total->own_share) },
		{ "experiments", json_integer((json_int_t)result->experiments) },
		{ "curve", curve_value(&result->curve) },
	};
	json_t *object = json_object();

	for (size_t i = 0; i < COUNT_OF(fields); i++)
		json_object_set_new(object, fields[i].key, fields[i].value);
	return object;
}

void report_json(const struct analysis *analysis, FILE *out)
{
	json_t *points = json_array();
	struct json_writer writer = { .out = out };

	EACH (total, &analysis->points)
		json_array_append_new(points, json_pack("{so ss sI}", "name",
							text_value(total->point->name), "kind",
							point_kind_name(total->point->kind),
							"visits", (json_int_t)total->visits));
	write_field(&writer, "version", json_integer(JSON_VERSION));
	write_field(&writer, "experiments", count_value(analysis->experiments));
	write_field(&writer, "by", text_value(subject_kind_name(analysis->options.by)));
	write_field(&writer, "warnings", warnings_value(&analysis->warnings));
	write_field(&writer, "points", points);
	write_list(&writer, "results");
	EACH (result, &analysis->results)
		write_item(&writer, result_value(analysis, result));
	write_end(&writer);
}
