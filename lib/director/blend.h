/* Makes one outcome of those of several nodes. Each has measured for a time of its own, by a clock
 * of its own, so it is their rates that add up. */
#ifndef COZ_BLEND_H
#define COZ_BLEND_H

#include "lib/control/order.h"

typedef VECTOR(const struct outcome *) outcome_list;

/* False if no node measured from one visit of the pace to another. */
bool blend_outcomes(const struct order *order, const outcome_list *parts, struct outcome *whole);

#endif
