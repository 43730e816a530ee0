/* Finds subjects that hold each other back, and so gain more together than alone. */
#ifndef COZ_PLANS_H
#define COZ_PLANS_H

#include "lib/analysis/outline.h"

enum { MOST_PARTNERS = 4 };

/* A set that is worth trying. The one that gains most alone comes first. */
struct proposal {
	const struct result *members[MOST_PARTNERS];
	size_t count;
	double speedup;
	const struct result *result; /* of the set, or NULL if it has not been tried */
};

typedef VECTOR(struct proposal) proposal_list;

/* A set that surely gains more than any of its members. */
struct change_plan {
	const struct result *set;     /* NULL if there is none */
	const struct subject *leader; /* the member that is the best advice alone, or NULL */
	double speedup;
	struct estimate gain;
};

/* The caller frees the list. */
proposal_list plans_propose(const struct analysis *analysis, const struct outline *outline);
/* Whether more trials could change what is said of it. */
bool proposal_is_open(const struct proposal *proposal);

struct change_plan plan_choose(const struct analysis *analysis, const struct point *point,
			       const struct outline *outline);
/* The member that the result is of, or stands for; or NULL. */
const struct subject *plan_member_for(const struct change_plan *plan, const struct result *result);

#endif
