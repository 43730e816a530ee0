/* Turns the addresses of points into patches in the plan. */
#ifndef COZ_PATCHER_H
#define COZ_PATCHER_H

#include "lib/arch/trampoline.h"
#include "lib/control/code.h"
#include "lib/control/condition.h"
#include "lib/control/points.h"

enum { NO_PATCH = -1 };

/* One address of a point, or a tap, which has no point and no tally. */
struct spot {
	struct code_file *file;
	uint64_t address;
	struct live_point *point;
	struct tally *tally;
	bool is_in_load;
	int breakpoint; /* GDB's number for it */
	operation_list condition, key;
	enum coz_tap tap;
	uint64_t call;	/* as in coz_action */
	uint64_t image; /* if not 0, GDB has compiled the condition for this one alone */

	/* Set by planning. */
	bool is_planned;
	uint64_t anchor;  /* is reached just as often */
	bool follows;	  /* or else it is the end of that instruction */
	uint32_t counter; /* 0 if there are none left */
	int patch;
};

typedef VECTOR(struct spot *) spot_list;

/* Whether it reads registers, and so must be counted at its very address, by our own code. */
static inline bool spot_evaluates(const struct spot *spot)
{
	return spot->condition.count || spot->key.count || spot->tap;
}

struct planned_patch {
	const char *name;
	struct trampoline trampoline;
	bool stays_at_prompt; /* GDB can step through it, or the runtime cannot do without it */
};

/* Set `plan` and zero the rest. */
struct patcher {
	struct coz_plan *plan;
	VECTOR(uint64_t) occupied; /* as places; see window_rules */
	VECTOR(struct planned_patch) patches;
	bool has_run; /* some process that is to be patched */
	struct table counters, patch_by_content;
	uint32_t counters_used, actions_used, operations_used, code_used;
};

/* The spots are all in one file, and are planned together since they may share a patch. Without
 * `may_patch` they only get their counters. */
void patcher_plan(struct patcher *patcher, spot_list *spots, bool may_patch);
/* Whether it could have a patch, were it alone. */
bool patcher_has_window(const struct patcher *patcher, const struct spot *spot);
/* Plans traps at their anchors, for one image. Leaves in the list
 * those for which there can be none. */
void patcher_plan_traps(struct patcher *patcher, spot_list *spots, uint64_t image);
/* For Java points, which need no patch. 0 when the counters have run out. */
uint32_t patcher_bytecode_counter(struct patcher *patcher, struct tally *tally);
/* A thread that is stopped in an old trampoline will jump back to where its patch ended. */
void patcher_occupy_exits(struct patcher *patcher);
/* Patches that are planned again come back, at no cost. */
void patcher_disable_all(struct patcher *patcher);
void patcher_clear(struct patcher *patcher);

#endif
