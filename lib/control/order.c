#include "lib/control/order.h"

struct passage *outcome_passage(const struct outcome *outcome, const struct point *point)
{
	EACH (passage, &outcome->passages)
		if (are_same_point(&passage->point, point))
			return passage;
	return NULL;
}

void outcome_clear(struct outcome *outcome)
{
	EACH (passage, &outcome->passages)
		free(passage->latencies);
	CLEAR(&outcome->passages);
	*outcome = (struct outcome){ 0 };
}
