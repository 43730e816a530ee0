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

struct error *export_folded(const struct analysis *analysis, FILE *out)
{
	const struct call_stacks *stacks = &analysis->stacks;
	const struct point_total *total = analysis_leading_point(analysis);
	AUTO_FREE float *slopes = total ? call_stack_slopes(analysis, total) : NULL;
	bool has_any = false;

	EACH (stack, &stacks->list) {
		const double weight = slopes ? round(MILLIONTHS * slopes[(*stack)->place]) : 0;

		for (uint32_t depth = 0; weight >= 1 && depth < (*stack)->depth; depth++) {
			fputs(depth ? ";" : "", out);
			put_call(analysis, call_at(stacks, *stack, depth), out);
		}
		if (weight >= 1)
			fprintf(out, " %.0f\n", weight);
		has_any |= weight >= 1;
	}
	return has_any ?
		       NULL :
		       error_advise(
			       error_new("no stack has a gain to be weighed by"),
			       "`coz report` says why. `coz prof --folded` weighs stacks by CPU time.");
}
