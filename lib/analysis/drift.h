/* Takes the machine's moods out of the gains.
 *
 * How long a visit takes can swing by a quarter from one moment to the next, with the machine or
 * with the input. The CPU time of the threads that pass the point swings with it, so it measures
 * progress far more steadily than their visits do. But it is a true measure only if a speedup
 * leaves the work for each visit as it was, which batching or polling do not. So gains are taken
 * by work, and then moved by the drift between the two measures, as far as the visits show one. */
#ifndef COZ_DRIFT_H
#define COZ_DRIFT_H

#include "lib/analysis/levels.h"

/* Sets `effect` in each of the levels, which share one drift. Their doses are spread over
 * `breadth` threads. Returns the standard error of the drift, as a worth. */
double drift_settle(const level_choice *levels, double breadth);

#endif
