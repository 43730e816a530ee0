/* The call tree as rows. */
#include "lib/report/listing.h"

#include "lib/base/text.h"
#include "lib/symbols/java.h"

#include <math.h>

/* A callee with this much of its caller's time shares its row. */
#define CHAINED 0.9

struct branch {
	const struct result *result; /* of a path, or of the thread at the root */
	struct branch *parent;
	VECTOR(struct branch *) children; /* best first */
	bool is_chained;		  /* its only notable child goes on in its row */
	bool is_shown;
};

struct tree {
	const struct analysis *analysis;
	struct table branches; /* by subject */
	VECTOR(struct branch *) all;
	struct branch root;
};

static double time_of(const struct branch *branch)
{
	return (double)usage_time(&branch->result->total->usage);
}

static void add_branch(struct tree *tree, const struct result *result)
{
	struct branch *branch =
		table_ensure(&tree->branches, KEY(result->subject), 0, sizeof *branch);

	branch->result = result;
	PUSH(&tree->all, branch);
}

/* A filter may have left its caller out. */
static struct branch *parent_of(struct tree *tree, const struct subject *subject)
{
	struct branch *parent = NULL;

	for (const struct subject *caller = subject->caller; caller && !parent;
	     caller = caller->caller)
		parent = table_get(&tree->branches, KEY(caller), 0);
	if (!parent && subject->kind == SUBJECT_PATH)
		parent = table_get(&tree->branches, KEY(subject->thread->subject), 0);
	return parent ?: &tree->root;
}

static void link_branches(struct tree *tree)
{
	EACH (each, &tree->all) {
		struct branch *branch = *each, *parent = parent_of(tree, branch->result->subject);

		branch->parent = parent;
		PUSH(&parent->children, branch);
		parent->is_chained |= parent->result &&
				      parent->result->subject->kind == SUBJECT_PATH &&
				      time_of(branch) >= CHAINED * time_of(parent);
	}
}

static bool continues_chain(const struct branch *branch)
{
	return branch->parent->is_chained && time_of(branch) >= CHAINED * time_of(branch->parent);
}

/* Hot code that gains nothing earns its row too. */
static double weight_of(const struct branch *branch)
{
	return fmax(fabs(branch->result->curve.half.value), branch->result->total->cpu_share / 4);
}

static int compare_weights(const void *a, const void *b)
{
	const struct branch *first = *(struct branch *const *)a,
			    *second = *(struct branch *const *)b;

	return ORDER(weight_of(second), weight_of(first)) ?: ORDER(first->result, second->result);
}

/* Returns how many rows stay hidden. */
static size_t choose_branches(struct tree *tree, size_t most)
{
	size_t shown = 0, rows = 0;

	SORT(&tree->all, compare_weights);
	EACH (each, &tree->all) {
		rows += !continues_chain(*each);
		for (struct branch *branch = shown < most ? *each : NULL;
		     branch && branch->result && !branch->is_shown; branch = branch->parent) {
			branch->is_shown = true;
			shown += !continues_chain(branch);
		}
	}
	return rows - shown;
}

/* The row has the figures of the last function of a chain, which is the most specific. */
static const struct branch *add_chain(const struct tree *tree, const struct branch *branch,
				      int depth, struct listing *rows)
{
	const struct branch *last = branch;
	struct text callers = { 0 };

	while (last->is_chained) {
		const struct branch *next = NULL;

		EACH (child, &last->children)
			next = continues_chain(*child) ? *child : next;
		if (!next)
			break;
		last = next;
	}
	for (const struct branch *at = last; at != branch; at = at->parent)
		fprintf(text_stream(&callers), "%s%s", at == last ? "from " : " < ",
			without_package(at->parent->result->subject->function));

	const struct subject *subject = last->result->subject;
	AUTO_FREE char *note = text_finish(&callers);
	AUTO_FREE char *label = text_format(subject->kind == SUBJECT_THREAD ? "[%s]" : "%s",
					    subject_label(tree->analysis, subject));

	PUSH(&rows->list, (struct listed){ last->result, name_of(label), NULL,
					   *note ? name_of(note) : NULL, depth, true });
	return last;
}

static void add_rows(const struct tree *tree, const struct branch *parent, int depth,
		     struct listing *rows)
{
	EACH (child, &parent->children) {
		if (!(*child)->is_shown || continues_chain(*child))
			continue;
		/* What leaves the chain part of the way down follows what hangs from its end. */
		for (const struct branch *link = add_chain(tree, *child, depth, rows);
		     link != parent; link = link->parent)
			add_rows(tree, link, depth + 1, rows);
	}
}

static void free_branch(void *value)
{
	struct branch *branch = value;

	CLEAR(&branch->children);
	free(branch);
}

size_t listing_add_paths(struct listing *rows, const struct analysis *analysis,
			 const result_choice *paths, size_t most)
{
	struct tree tree = { .analysis = analysis };

	*rows = (struct listing){ "PATH", "", "THROUGH", .list = rows->list };
	EACH (thread, &analysis->ranked[SUBJECT_THREAD])
		if (paths->count && thread->point == paths->items[0]->point &&
		    !analysis->is_filtered)
			add_branch(&tree, thread);
	EACH (path, paths)
		add_branch(&tree, *path);
	link_branches(&tree);

	const size_t hidden = choose_branches(&tree, most);

	add_rows(&tree, &tree.root, 0, rows);
	table_clear(&tree.branches, free_branch);
	CLEAR(&tree.all);
	CLEAR(&tree.root.children);
	return hidden;
}
