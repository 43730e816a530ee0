/* Stacks, as flame graph tools read them. */
#include "lib/report/time_table.h"

#include "lib/base/text.h"

#include <math.h>

struct stacks {
	VECTOR(struct run_stack *) list;
	struct table index;
};

static void add_stack(struct stacks *stacks, const char *frames, uint64_t time)
{
	struct run_stack *sum = table_ensure(&stacks->index, KEY(frames), 0, sizeof *sum);

	if (!sum->frames)
		PUSH(&stacks->list, sum);
	sum->frames = frames;
	sum->time += time;
}

/* Without stacks, a line stands by itself. */
static void add_lines(struct stacks *stacks, const struct analysis *analysis, const struct run *run)
{
	EACH (entry, &run->usages) {
		const struct subject *subject =
			analysis->profile->subjects.items[(*entry)->subject];
		AUTO_FREE char *frame = copy_string(subject->location);

		for (char *semicolon = frame; (semicolon = strchr(semicolon, ';'));)
			*semicolon = ',';
		if (subject->kind == SUBJECT_LINE)
			add_stack(stacks, name_of(frame), (*entry)->usage.own);
	}
}

static int compare_stacks(const void *a, const void *b)
{
	return strcmp((*(struct run_stack *const *)a)->frames,
		      (*(struct run_stack *const *)b)->frames);
}

void times_folded(struct times *times, FILE *out)
{
	/* Samples stand for unequal times, so a count is in those of the mean length. */
	const double sample = fmax((double)times->time, 1) / fmax((double)times->samples, 1);
	struct stacks stacks = { 0 };

	EACH (run, &times->analysis->profile->runs) {
		if (!times->analysis->included[(*run)->index])
			continue;
		if ((*run)->stacks.count == 0 && times_wants_module(times, NULL))
			add_lines(&stacks, times->analysis, *run);
		EACH (stack, &(*run)->stacks)
			if (times_wants_module(times, (*stack)->module))
				add_stack(&stacks, (*stack)->frames, (*stack)->time);
	}
	SORT(&stacks.list, compare_stacks);
	EACH (stack, &stacks.list) {
		if (!(*stack)->time)
			continue;
		text_print(out, (*stack)->frames);
		fprintf(out, " %.0f\n", fmax((double)(*stack)->time / sample, 1));
	}
	table_clear(&stacks.index, free);
	CLEAR(&stacks.list);
}
