#include "lib/analysis/call_tree.h"

#include "lib/base/text.h"

struct growing {
	call_tree tree;
	struct table index;
	const struct frame *frames[LONGEST_WALK]; /* of one path, outermost first */
};

static size_t fold_recursion(const struct walk *walk, const struct frame **frames)
{
	size_t depth = 0;

	for (size_t i = walk->count; i--;) {
		const struct frame *frame = walk->frames[i];
		size_t first = 0;

		if (!frame->function)
			continue;
		while (first < depth && frames[first]->function != frame->function)
			first++;
		frames[first] = frame;
		depth = first + 1;
	}
	return depth;
}

/* `code` is NULL for the time of a thread that has no frame in scope. */
static struct call_path *path_of(struct growing *growing, const struct thread_kind *thread,
				 const struct call_path *caller, const struct subject *code)
{
	struct call_path *path = table_ensure(&growing->index, caller ? KEY(caller) : KEY(thread),
					      KEY(code), sizeof *path);

	if (path->subject.location)
		return path;
	path->subject =
		subject_path(code ?: thread->subject, thread, caller ? &caller->subject : NULL);
	if (!code) {
		AUTO_FREE char *name = text_format("[%s, outside the scope]", thread->entry);

		path->subject.function = name_of(name);
	}
	return *PUSH(&growing->tree, path);
}

static void add_trace(struct growing *growing, const struct strata *strata,
		      const struct placed_trace *placed, const struct walk *walk)
{
	const struct thread_kind *thread = placed->trace->stack->stage->thread;
	const size_t depth = fold_recursion(walk, growing->frames);
	struct call_path *path = NULL;

	for (size_t i = 0; i < depth || i == 0; i++) {
		path = path_of(growing, thread, path, depth ? growing->frames[i]->function : NULL);
		path->total.text = depth ? growing->frames[i]->function_text : 0;
		usage_add_trace(&path->total.usage, placed->trace, i + 1 >= depth);
		portions_add(strata, &path->portions, placed);
	}
}

call_tree call_tree_grow(const struct strata *strata, struct traces *traces)
{
	AUTO_FREE struct growing *growing = NEW(struct growing);
	AUTO_FREE struct walk *walk = NEW(struct walk);

	EACH (placed, &strata->traces) {
		if (!placed->trace->is_shown || placed->trace->stack->stage->thread->is_load)
			continue;
		trace_walk(traces, placed->trace, AS_SHOWN, walk);
		add_trace(growing, strata, placed, walk);
	}
	table_clear(&growing->index, NULL);
	return growing->tree;
}

void call_tree_clear(call_tree *tree)
{
	EACH (path, tree) {
		CLEAR(&(*path)->portions);
		free(*path);
	}
	CLEAR(tree);
}
