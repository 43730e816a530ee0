/* Tells the runtime which samples are a subject's. */
#ifndef COZ_SELECTION_H
#define COZ_SELECTION_H

#include "lib/control/collector.h"

/* Makes it the subject under test, within the run's focus. NULL selects nothing. False if its code
 * has more pieces than the plan holds. Only with assumptions does `speedup` matter. */
bool select_subject(const struct collector *collector, const struct subject *subject, int speedup);

/* Whether this run has met all of its terms and, unless `now` is 0, has sampled it lately. */
bool subject_is_at_hand(const struct collector *collector, const struct subject *subject,
			uint64_t now);

#endif
