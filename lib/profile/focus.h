/* --under, --thread and --exclude, which narrow a run or a view. */
#ifndef COZ_FOCUS_H
#define COZ_FOCUS_H

#include "lib/base/table.h"
#include "lib/profile/samples.h"

/* As they were typed. Any one of a list will do, and an empty list narrows nothing. */
struct focus {
	name_list under, threads, excluded;
};

void focus_clear(struct focus *focus);
/* Whether it leaves any time out. What is excluded only goes to its caller. */
bool focus_narrows(const struct focus *focus);
bool focus_narrows_alike(const struct focus *focus, const struct focus *other);

/* A pattern may name the threads, the function that they start in, or their program. */
bool thread_matches(const struct thread_kind *thread, const char *pattern);
bool focus_has_thread(const struct focus *focus, const struct thread_kind *thread);
bool focus_is_under(const struct focus *focus, const char *function);
/* `source` may be NULL. */
bool focus_excludes(const struct focus *focus, const char *binary, const char *source,
		    const char *function);

/* Remembers a focus's answers, since names are slow to match. Set `focus` and zero the rest. */
struct lens {
	const struct focus *focus;
	struct table answers;
};

bool lens_is_under(struct lens *lens, const struct frame *frame);
bool lens_excludes(struct lens *lens, const struct site *site, const struct frame *frame);
bool lens_has_thread(struct lens *lens, const struct thread_kind *thread);
/* By --under alone. */
bool lens_has_stack(struct lens *lens, const struct run_samples *samples,
		    const struct stack *stack);
void lens_clear(struct lens *lens);

#endif
