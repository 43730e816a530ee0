#include "lib/analysis/analysis.h"

/* The longest path that a stack lies on. */
struct ending {
	struct call_path *path; /* or NULL */
	bool is_own;		/* the stack has no further function in scope */
};

struct growing {
	const struct call_stacks *stacks;
	double least_time;
	call_tree tree;
	struct ending *endings; /* for each stack */
};

/* A name alone is a path only where it stands for a thread's time outside the scope. */
static bool has_path_at(const struct call_stacks *stacks, const struct call_stack *stack,
			uint32_t depth)
{
	return depth < stack->depth && (depth == 1 || call_at(stacks, stack, depth)->subject);
}

static struct call_path *add_path(struct growing *growing, const struct stack_call *root,
				  struct call_path *caller, const struct stack_call *call)
{
	const struct thread_kind *thread = root->subject->thread;
	struct call_path *path = *PUSH(&growing->tree, NEW(struct call_path));

	*path = (struct call_path){ subject_path(call->subject ?: thread->subject, thread,
						 caller ? &caller->subject : NULL),
				    caller, root, call, .place = growing->tree.count - 1 };
	path->subject.function = call->name ?: path->subject.function;
	return path;
}

/* The stacks from `begin` up to `end` share their calls above `depth`. */
static void grow(struct growing *growing, size_t begin, size_t end, uint32_t depth,
		 struct call_path *caller)
{
	const struct call_stacks *stacks = growing->stacks;
	struct call_stack *const *list = stacks->list.items;

	for (size_t at = begin, next; at < end; at = next) {
		const struct stack_call *root = call_at(stacks, list[at], 0);
		double time = (double)(list[at]->cpu + list[at]->wait);

		for (next = at + 1;
		     next < end && calls_shared(stacks, list[at], list[next]) > depth; next++)
			time += (double)(list[next]->cpu + list[next]->wait);
		if (!root->subject || root->subject->kind != SUBJECT_THREAD ||
		    time < growing->least_time || !has_path_at(stacks, list[at], depth))
			continue;

		struct call_path *path =
			add_path(growing, root, caller, call_at(stacks, list[at], depth));

		for (size_t i = at; i < next; i++)
			growing->endings[i] =
				(struct ending){ path, !has_path_at(stacks, list[i], depth + 1) };
		grow(growing, at, next, depth + 1, path);
	}
}

call_tree call_tree_grow(const struct analysis *analysis)
{
	const struct call_stacks *stacks = &analysis->stacks;
	const struct traces *traces = analysis->traces;
	AUTO_FREE struct ending *endings = allocate(stacks->list.count, sizeof *endings);
	AUTO_FREE struct ending *of_traces = allocate(traces->list.count, sizeof *of_traces);
	struct growing growing = { stacks, LEAST_PATH_SHARE * (double)analysis->cpu,
				   .endings = endings };

	grow(&growing, 0, stacks->list.count, 1, NULL);
	EACH (piece, &analysis->pieces)
		if (!piece->line)
			of_traces[piece->trace] =
				endings[stacks->of_pieces[piece - analysis->pieces.items]->place];
	EACH (placed, &analysis->strata.traces) {
		const struct ending ending = of_traces[placed->trace - traces->list.items];

		for (struct call_path *path = ending.path; path; path = path->caller) {
			usage_add_trace(&path->total.usage, placed->trace,
					ending.is_own && path == ending.path);
			portions_add(&analysis->strata, &path->portions, placed);
		}
	}
	return growing.tree;
}

void call_tree_clear(call_tree *tree)
{
	EACH (path, tree) {
		CLEAR(&(*path)->portions);
		free(*path);
	}
	CLEAR(tree);
}
