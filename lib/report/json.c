/* `coz report --json`. */
#include "lib/report/report.h"

#include "lib/report/sentences.h"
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

static json_t *check_value(const struct result *result)
{
	return result->checks ? json_pack("{so so sI}", "loss", real_value(result->check.value),
					  "interval", interval_value(result->check), "experiments",
					  (json_int_t)result->checks) :
				json_null();
}

static json_t *path_value(const struct subject *path)
{
	json_t *names = json_array();

	for (; path; path = path->caller)
		json_array_insert_new(names, 0, text_value(path->function));
	return names;
}

static json_t *result_value(const struct analysis *analysis, const struct result *result)
{
	const struct subject_total *total = result->total;
	const struct json_field fields[] = {
		{ "location", text_value(result->subject->location) },
		{ "function", text_value(result->subject->function) },
		{ "point", text_value(result->point->name) },
		{ "kind", text_value(point_kind_name(result->point->kind)) },
		{ "metric", text_value(metric_name(result->metric)) },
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
		{ "basis", text_value(basis_name(result)) },
		{ "thread", text_value(result_thread_name(analysis, result)) },
		{ "service", text_value(result->service) },
		{ "kernel_share", real_value(result_kernel_share(result)) },
		{ "wait_share", real_value(result_wait_share(result)) },
		{ "check", check_value(result) },
		{ "curve", curve_value(&result->curve) },
	};
	json_t *object = object_value(fields, COUNT_OF(fields));

	if (result->subject->kind == SUBJECT_PATH)
		json_object_set_new(object, "path", path_value(result->subject));
	if (result->subject->kind == SUBJECT_SET)
		json_object_set_new(object, "members", members_value(result->subject));
	return object;
}

static json_t *results_value(const struct analysis *analysis, const result_choice *results)
{
	json_t *list = json_array();

	EACH (result, results)
		json_array_append_new(list, result_value(analysis, *result));
	return list;
}

static json_t *plan_value(const struct analysis *analysis, const struct change_plan *plan)
{
	if (!plan->set)
		return json_null();
	return json_pack("{so sf so so so}", "leader",
			 text_value(plan->leader ? plan->leader->location : NULL), "speedup",
			 plan->speedup, "gain", real_value(plan->gain.value), "interval",
			 interval_value(plan->gain), "set", result_value(analysis, plan->set));
}

static json_t *assumptions_value(const struct run *run)
{
	json_t *list = json_array();

	for (size_t i = 0; run && i < run->assumptions.count; i++)
		json_array_append_new(
			list, json_pack("{so sf}", "location",
					text_value(run->assumptions.items[i].location), "speedup",
					run->assumptions.items[i].percent / 100.0));
	return list;
}

static json_t *services_value(const struct analysis *analysis)
{
	json_t *list = json_array();

	EACH (service, &analysis->services)
		json_array_append_new(list,
				      json_pack("{so so so}", "name", text_value((*service)->name),
						"command", text_value((*service)->command), "host",
						text_value((*service)->host)));
	return list;
}

/* What the default report says. */
static json_t *answer_value(const struct analysis *analysis, const struct point_total *total)
{
	const struct outline *outline = &total->outline;
	AUTO_FREE char *pace = pace_sentence(analysis, total->point);
	const struct result *tail = analysis_tail_cause(analysis, total->point);
	json_t *subtrees = json_array(), *ties = json_array();

	EACH (pick, &outline->picks) {
		json_t *subtree = result_value(analysis, pick->result);

		json_object_set_new(subtree, "depth", json_integer(pick->depth));
		json_array_append_new(subtrees, subtree);
	}
	EACH (tie, &outline->ties)
		json_array_append_new(ties, text_value((*tie)->subject->function));
	return json_pack("{so so sb so so so so so}", "point", text_value(total->point->name),
			 "pace", text_value(pace), "settled", outline->is_settled, "subtrees",
			 subtrees, "ties", ties, "hot", results_value(analysis, &outline->hot),
			 "tail", tail ? result_value(analysis->tail, tail) : json_null(), "plan",
			 plan_value(analysis, &total->plan));
}

static json_t *point_value(const struct point_total *total)
{
	json_t *point = json_pack("{so ss so}", "name", text_value(total->point->name), "kind",
				  point_kind_name(total->point->kind), "visits",
				  count_value(total->visits));

	if (total->point->kind != POINT_LATENCY)
		return point;
	for (enum metric metric = 0; metric < METRICS; metric++)
		json_object_set_new(point, metric_name(metric),
				    real_value(total->latencies[metric]));
	json_object_set_new(point, "unmatched", count_value(total->unmatched));
	return point;
}

void report_json(const struct analysis *analysis, FILE *out)
{
	json_t *points = json_array();
	struct json_writer writer = { .out = out };

	EACH (total, &analysis->points)
		json_array_append_new(points, point_value(total));
	write_field(&writer, "version", json_integer(JSON_VERSION));
	write_field(&writer, "experiments", count_value(analysis->experiments));
	write_field(&writer, "by", text_value(subject_kind_name(analysis->options.by)));
	write_field(&writer, "warnings", warnings_value(&analysis->warnings));
	write_field(&writer, "assumed", assumptions_value(analysis->newest));
	write_field(&writer, "services", services_value(analysis));
	write_field(&writer, "points", points);
	write_list(&writer, "answers");
	EACH (total, &analysis->points)
		if (analysis->is_pooled)
			write_item(&writer, answer_value(analysis, total));
	write_list(&writer, "results");
	EACH (result, &analysis->results)
		write_item(&writer, result_value(analysis, *result));
	write_end(&writer);
}
