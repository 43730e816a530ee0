/* The stacks that the flame graph is made of. */
#include "lib/page/parts.h"

#include "lib/base/clock.h"

#include <math.h>

/* A browser reads so many in about half a second. Past them, the lightest stacks keep only their
 * thread and their innermost call. */
enum { MOST_NUMBERS = 2500000, NUMBERS_IN_A_HEAD = 5 };
/* Slopes are written as whole numbers of these. */
#define SLOPE_UNIT 1e-9

/* Of the stacks that begin and end alike. */
struct shortened {
	uint32_t root, leaf;
	uint64_t cpu, wait;
	float slopes[]; /* for each point */
};

struct stack_writer {
	struct page *page;
	const struct call_stacks *stacks;
	VECTOR(float *) slopes; /* for each point, and each stack */
	VECTOR(struct shortened *) shortened;
	struct table shortened_index;
};

static uint64_t time_of(const struct call_stack *stack)
{
	return stack->cpu + stack->wait;
}

static size_t count_numbers(const struct call_stacks *stacks, uint64_t least_time)
{
	const struct call_stack *last = NULL;
	size_t count = 0;

	EACH (stack, &stacks->list) {
		if (time_of(*stack) < least_time)
			continue;
		count += NUMBERS_IN_A_HEAD + (*stack)->depth -
			 (last ? calls_shared(stacks, last, *stack) : 0);
		last = *stack;
	}
	return count;
}

/* Many stacks are of one sample each, so the time alone cannot choose among them. */
struct allowance {
	uint64_t least_time; /* the stacks with so much are all whole */
	size_t spare;	     /* numbers, for those with half as much */
};

static struct allowance allow(const struct call_stacks *stacks)
{
	uint64_t least = 0;

	while (count_numbers(stacks, least) > MOST_NUMBERS && least < UINT64_MAX / 2)
		least = least ? 2 * least : MICROSECOND;
	return (struct allowance){ least, MOST_NUMBERS - count_numbers(stacks, least) };
}

static bool is_whole(struct allowance *allowance, const struct call_stack *stack)
{
	const size_t most = NUMBERS_IN_A_HEAD + stack->depth;

	if (time_of(stack) >= allowance->least_time || stack->depth <= 3)
		return true;
	if (2 * time_of(stack) < allowance->least_time || allowance->spare < most)
		return false;
	allowance->spare -= most;
	return true;
}

static json_t *head_value(uint64_t cpu, uint64_t wait)
{
	return json_pack("[oo]", count_value((cpu + MICROSECOND / 2) / MICROSECOND),
			 count_value((wait + MICROSECOND / 2) / MICROSECOND));
}

static void add_slope(json_t *row, float slope)
{
	json_array_append_new(row, json_integer(llround(slope / SLOPE_UNIT)));
}

static void write_whole(const struct stack_writer *writer, const struct call_stack *stack,
			const struct call_stack *last)
{
	const uint32_t shared = last ? calls_shared(writer->stacks, last, stack) : 0;
	json_t *row = head_value(stack->cpu, stack->wait);

	EACH (slopes, &writer->slopes)
		add_slope(row, (*slopes)[stack->place]);
	json_array_append_new(row, count_value(shared));
	for (uint32_t depth = shared; depth < stack->depth; depth++)
		json_array_append_new(row,
				      count_value(call_at(writer->stacks, stack, depth)->number));
	write_item(&writer->page->writer, row);
}

static void shorten(struct stack_writer *writer, const struct call_stack *stack)
{
	const uint32_t root = call_at(writer->stacks, stack, 0)->number,
		       leaf = call_at(writer->stacks, stack, stack->depth - 1)->number;
	struct shortened *sum = table_ensure(&writer->shortened_index, root, leaf,
					     sizeof *sum + writer->slopes.count * sizeof(float));

	if (writer->shortened_index.count > writer->shortened.count)
		PUSH(&writer->shortened, sum);
	sum->root = root;
	sum->leaf = leaf;
	sum->cpu += stack->cpu;
	sum->wait += stack->wait;
	for (size_t i = 0; i < writer->slopes.count; i++)
		sum->slopes[i] += writer->slopes.items[i][stack->place];
}

/* The call after the last stands for what is left out. */
static void write_shortened(const struct stack_writer *writer, const struct shortened *sum)
{
	const uint64_t numbers[] = { 0, sum->root, writer->stacks->calls.count, sum->leaf };
	json_t *row = head_value(sum->cpu, sum->wait);

	for (size_t i = 0; i < writer->slopes.count; i++)
		add_slope(row, sum->slopes[i]);
	for (size_t i = 0; i < COUNT_OF(numbers); i++)
		json_array_append_new(row, count_value(numbers[i]));
	write_item(&writer->page->writer, row);
}

static void write_stacks(struct page *page, const struct call_stacks *stacks)
{
	struct stack_writer writer = { page, .stacks = stacks };
	struct allowance allowance = allow(stacks);
	const struct call_stack *last = NULL;

	EACH (point, &page->points)
		PUSH(&writer.slopes, call_stack_slopes(point->analysis, point->total));
	write_field(&page->writer, "slopeUnit", json_real(SLOPE_UNIT));
	write_list(&page->writer, "stacks");
	EACH (stack, &stacks->list) {
		if (!is_whole(&allowance, *stack)) {
			shorten(&writer, *stack);
			continue;
		}
		write_whole(&writer, *stack, last);
		last = *stack;
	}
	EACH (sum, &writer.shortened)
		write_shortened(&writer, *sum);
	if (writer.shortened.count)
		view_warn(
			page->view, "page-stacks",
			"The page has no room for the callers of the lightest stacks, which are under \"[shortened]\".\nNarrow it with --under or --thread. `coz report --format pprof` has every stack.");
	EACH (slopes, &writer.slopes)
		free(*slopes);
	CLEAR(&writer.slopes);
	CLEAR(&writer.shortened);
	table_clear(&writer.shortened_index, free);
}

static json_t *call_value(struct page *page, const struct stack_call *call)
{
	const struct analysis *analysis = page->view->analysis;
	const struct subject *subject = call->subject;
	const bool is_thread = subject && subject->kind == SUBJECT_THREAD;
	const bool is_held = is_thread || (subject && page->subject_numbers[subject->index]);

	return json_pack("[oos]", text_value(call_label(analysis, call)),
			 subject_number(page, is_held ? subject : NULL),
			 !subject				     ? "name" :
			 !is_thread				     ? "code" :
			 analysis->totals[subject->index].is_dormant ? "dormant" :
								       "thread");
}

void page_write_stacks(struct page *page)
{
	const struct analysis *analysis = page->view->analysis;

	write_list(&page->writer, "calls");
	EACH (call, &analysis->stacks.calls)
		write_item(&page->writer, call_value(page, *call));
	write_item(&page->writer, json_pack("[sns]", "[shortened]", "name"));
	write_list(&page->writer, "paths");
	EACH (each, &analysis->paths) {
		const struct call_path *path = *each;

		write_item(&page->writer,
			   json_pack("[ooo]", count_value(path->root->number),
				     path->caller ? count_value(path->caller->place) : json_null(),
				     count_value(path->call->number)));
	}
	write_stacks(page, &analysis->stacks);
}
