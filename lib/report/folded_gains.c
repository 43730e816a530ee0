/* `coz report --format folded` */
#include "lib/report/exports.h"

#include "lib/base/text.h"

#include <math.h>

static void put_call(const struct analysis *analysis, const struct stack_call *call, FILE *out)
{
	AUTO_FREE char *name = text_as_line(call_label(analysis, call));
	char *space = strrchr(name, ' ');

	for (char *semicolon = name; (semicolon = strchr(semicolon, ';'));)
		*semicolon = ',';
	/* A number at the end of a stack would be read as a weight. */
	if (space && !space[1 + strspn(space + 1, "0123456789.")])
		*space = '_';
	fprintf(out, call->subject && call->subject->kind == SUBJECT_THREAD ? "[%s]" : "%s", name);
}

static void put_stack(const struct analysis *analysis, const struct call_stack *stack, FILE *out)
{
	for (uint32_t depth = 0; depth < stack->depth; depth++) {
		fputs(depth ? ";" : "", out);
		put_call(analysis, call_at(&analysis->stacks, stack, depth), out);
	}
}

struct error *export_folded(const struct analysis *analysis, FILE *out)
{
	const struct call_stacks *stacks = &analysis->stacks;
	const struct point_total *total = analysis_leading_point(analysis);
	AUTO_FREE float *slopes = total ? call_stack_slopes(analysis, total) : NULL;
	bool has_any = false;
	double weight = 0;

	for (size_t i = 0; slopes && i < stacks->list.count; i++) {
		const struct call_stack *stack = stacks->list.items[i];

		weight += MILLIONTHS * slopes[i];
		/* Its CPU time and its waiting make one line. */
		if (i + 1 < stacks->list.count &&
		    calls_shared(stacks, stack, stacks->list.items[i + 1]) ==
			    stacks->list.items[i + 1]->depth)
			continue;
		if (round(weight) >= 1) {
			put_stack(analysis, stack, out);
			fprintf(out, " %.0f\n", round(weight));
			has_any = true;
		}
		weight = 0;
	}
	return has_any ?
		       NULL :
		       error_advise(
			       error_new("no stack has a gain to be weighed by"),
			       "`coz report` says why. `coz prof --folded` weighs stacks by CPU time.");
}
