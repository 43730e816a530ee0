/* `coz report --json`. */
#include "lib/report/report.h"

#include "lib/base/text.h"

#include <jansson.h>
#include <math.h>

enum { JSON_VERSION = 1 };

static json_t *text_value(const char *text)
{
	AUTO_FREE char *valid = text ? text_as_utf8(text) : NULL;

	return valid ? json_string(valid) : json_null();
}

static json_t *real_value(double value)
{
	return isfinite(value) ? json_real(value) : json_null();
}

static json_t *interval_value(struct estimate estimate)
{
	if (!isfinite(estimate.low) || !isfinite(estimate.high))
		return json_null();
	return json_pack("[ff]", estimate.low, estimate.high);
}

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
	json_t *warnings = json_array(), *points = json_array(), *results = json_array();

	EACH (warning, &analysis->warnings)
		json_array_append_new(warnings,
				      json_pack("{so so}", "code", text_value(warning->code),
						"message", text_value(warning->message)));
	EACH (total, &analysis->points)
		json_array_append_new(points, json_pack("{so ss sI}", "name",
							text_value(total->point->name), "kind",
							point_kind_name(total->point->kind),
							"visits", (json_int_t)total->visits));
	EACH (result, &analysis->results)
		json_array_append_new(results, result_value(analysis, result));

	json_t *report =
		must_exist(json_pack("{si sI ss so so so}", "version", JSON_VERSION, "experiments",
				     (json_int_t)analysis->experiments, "by",
				     analysis->options.by_function ? "function" : "line",
				     "warnings", warnings, "points", points, "results", results));

	json_dumpf(report, out, JSON_INDENT(2) | JSON_REAL_PRECISION(6));
	fputc('\n', out);
	json_decref(report);
}
