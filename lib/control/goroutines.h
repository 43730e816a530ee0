/* Kinds of goroutine, which stand for kinds of thread in a Go program. */
#ifndef COZ_GOROUTINES_H
#define COZ_GOROUTINES_H

#include "lib/control/kinds.h"

bool sample_is_of_go(struct code *code, const struct sample *sample);
void describe_goroutine(struct sites *sites, const struct sample *sample,
			struct thread_kind *description);

#endif
