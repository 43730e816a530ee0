#include "lib/analysis/analysis.h"

#include "lib/base/text.h"

struct gathering {
	const struct analysis *analysis;
	struct call_stacks stacks;
	struct table call_index, stack_index, functions_by_name;
	uint32_t *depths; /* for each subject, where it last was in a stack */
	size_t first;	  /* of the stack that is being made, in `numbers` */
	struct walk walk;
};

static uint32_t number_of(struct gathering *gathering, const struct subject *subject,
			  const char *name)
{
	struct stack_call *call = table_get(&gathering->call_index, KEY(subject), KEY(name));

	if (!call) {
		call = *PUSH(&gathering->stacks.calls, NEW(struct stack_call));
		*call = (struct stack_call){ subject, name, gathering->stacks.calls.count - 1 };
		table_put(&gathering->call_index, KEY(subject), KEY(name), call);
	}
	return call->number;
}

static void enter(struct gathering *gathering, const struct subject *subject)
{
	number_list *numbers = &gathering->stacks.numbers;
	const uint32_t number = number_of(gathering, subject, NULL);
	const size_t earlier = gathering->first + gathering->depths[subject->index];

	if (earlier < numbers->count && numbers->items[earlier] == number)
		numbers->count = earlier;
	gathering->depths[subject->index] = numbers->count - gathering->first;
	PUSH(numbers, number);
}

static void enter_name(struct gathering *gathering, const char *name)
{
	PUSH(&gathering->stacks.numbers, number_of(gathering, NULL, name));
}

static void enter_trace(struct gathering *gathering, const struct trace *trace)
{
	const struct analysis *analysis = gathering->analysis;
	const struct thread_kind *thread = trace->stack->stage->thread;
	const struct walk *walk = &gathering->walk;

	trace_walk(analysis->traces, trace, AS_SHOWN, &gathering->walk);
	enter(gathering, thread->subject);
	for (size_t i = walk->count; i--;)
		if (walk->frames[i]->function)
			enter(gathering, walk->frames[i]->function);
	if (gathering->stacks.numbers.count == gathering->first + 1) {
		enter_name(gathering, outside_name(thread));
		return;
	}

	const struct subject *line = walk->frames[0]->line;

	/* Where a line was fixed, its function has no result to show. */
	if (line && !analysis->is_pooled && analysis->totals[line->index].is_fixed)
		enter(gathering, line);
	if (walk->callee)
		enter_name(gathering, walk->callee);
}

static void enter_line(struct gathering *gathering, const struct subject *line)
{
	const struct subject *function =
		table_get(&gathering->functions_by_name, KEY(line->function), KEY(line->file));

	if (function)
		enter(gathering, function);
	else
		enter_name(gathering, line->function ?: name_of(path_base(line->file)));
	enter(gathering, line);
}

static struct call_stack *stack_of(struct gathering *gathering, const struct piece *piece)
{
	number_list *numbers = &gathering->stacks.numbers;
	const size_t first = gathering->first = numbers->count;

	if (piece->line)
		enter_line(gathering, piece->line);
	else
		enter_trace(gathering, &gathering->analysis->traces->list.items[piece->trace]);

	const size_t depth = numbers->count - first;
	struct call_stack *stack =
		table_ensure(&gathering->stack_index,
			     hash_data(&numbers->items[first], depth * sizeof *numbers->items),
			     2 * depth + !piece->cpu, sizeof *stack);

	if (stack->depth) {
		numbers->count = first;
		return stack;
	}
	*stack = (struct call_stack){ first, .depth = depth };
	return *PUSH(&gathering->stacks.list, stack);
}

uint32_t calls_shared(const struct call_stacks *stacks, const struct call_stack *one,
		      const struct call_stack *other)
{
	const uint32_t *numbers = stacks->numbers.items;
	uint32_t depth = 0;

	while (depth < one->depth && depth < other->depth &&
	       numbers[one->first + depth] == numbers[other->first + depth])
		depth++;
	return depth;
}

static int compare_stacks(const void *a, const void *b, void *stacks)
{
	const struct call_stack *first = *(struct call_stack *const *)a,
				*second = *(struct call_stack *const *)b;
	const uint32_t shared = calls_shared(stacks, first, second);

	return shared == first->depth || shared == second->depth ?
		       ORDER(first->depth, second->depth) :
		       ORDER(call_at(stacks, first, shared)->number,
			     call_at(stacks, second, shared)->number);
}

struct call_stacks call_stacks_gather(const struct analysis *analysis)
{
	AUTO_FREE struct gathering *gathering = NEW(struct gathering);
	AUTO_FREE uint32_t *depths = gathering->depths =
		allocate(analysis->subject_count, sizeof *depths);
	struct call_stacks *stacks = &gathering->stacks;

	gathering->analysis = analysis;
	EACH (subject, &analysis->profile->subjects)
		if ((*subject)->kind == SUBJECT_FUNCTION)
			table_set(&gathering->functions_by_name, KEY((*subject)->function),
				  KEY((*subject)->file), *subject);
	stacks->of_pieces = allocate(analysis->pieces.count, sizeof(struct call_stack *));
	EACH (piece, &analysis->pieces) {
		struct call_stack *stack = stack_of(gathering, piece);

		stack->cpu += piece->cpu;
		stack->wait += piece->wait;
		stacks->of_pieces[piece - analysis->pieces.items] = stack;
	}
	if (stacks->list.count)
		qsort_r(stacks->list.items, stacks->list.count, sizeof(struct call_stack *),
			compare_stacks, stacks);
	EACH (stack, &stacks->list)
		(*stack)->place = stack - stacks->list.items;
	table_clear(&gathering->call_index, NULL);
	table_clear(&gathering->stack_index, NULL);
	table_clear(&gathering->functions_by_name, NULL);
	return *stacks;
}

void call_stacks_clear(struct call_stacks *stacks)
{
	EACH (call, &stacks->calls)
		free(*call);
	EACH (stack, &stacks->list)
		free(*stack);
	CLEAR(&stacks->calls);
	CLEAR(&stacks->numbers);
	CLEAR(&stacks->list);
	free(TAKE(stacks->of_pieces));
}

const char *call_label(const struct analysis *analysis, const struct stack_call *call)
{
	return call->subject ? subject_label(analysis, call->subject) : call->name;
}

const char *outside_name(const struct thread_kind *thread)
{
	AUTO_FREE char *name = text_format("[%s, outside the scope]", thread->entry);

	return name_of(name);
}

float *call_stack_slopes(const struct analysis *analysis, const struct point_total *total)
{
	AUTO_FREE float *of_pieces = piece_slopes(analysis, total);
	float *slopes = allocate(analysis->stacks.list.count, sizeof *slopes);

	for (size_t i = 0; i < analysis->pieces.count; i++)
		slopes[analysis->stacks.of_pieces[i]->place] += of_pieces[i];
	return slopes;
}
