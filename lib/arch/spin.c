#include "lib/arch/spin.h"

#include "lib/arch/native.h"

enum { LONGEST_LOOP = 14, MOST_PATHS = 64 };

/* What one way round a loop does. Registers are bits. */
struct round {
	uint64_t written, read_before_written;
	int length;
	bool loads, stores, pauses;
};

static void follow(struct round *round, struct effects effects)
{
	round->length++;
	round->pauses |= effects.pauses;
	round->loads |= effects.loads;
	round->stores |= effects.stores;
	round->read_before_written |= effects.read & ~round->written;
	round->written |= effects.written;
}

/* Finds a way from `at` back to `start`, and gives the address at which it goes backwards. */
static bool find_loop(struct code_bytes code, uint64_t at, uint64_t start, struct round round,
		      uint64_t *head, int *paths, struct round *found)
{
	struct instruction instruction;

	for (; round.length < LONGEST_LOOP; at = instruction.end) {
		if (at == start && round.length) {
			*found = round;
			return true;
		}
		if (!architecture_native()->decode(code, at, &instruction))
			return false;
		follow(&round, native_effects(code, at));

		const enum flow flow = instruction.flow;
		const uint64_t target = instruction.target;

		if ((flow == FLOW_BRANCH || flow == FLOW_JUMP) && target && --*paths > 0 &&
		    find_loop(code, target, start, round, head, paths, found)) {
			*head = target <= at ? target : *head;
			return true;
		}
		if (flow != FLOW_ON && flow != FLOW_BRANCH)
			return false;
	}
	return false;
}

bool is_in_spin_loop(struct code_bytes code, uint64_t address)
{
	struct round round;
	uint64_t head = address, unused = 0;
	int paths = MOST_PATHS;

	if (!find_loop(code, address, address, (struct round){ 0 }, &head, &paths, &round))
		return false;
	if (round.pauses)
		return true;
	/* From its head, a spin loop carries nothing over from one round to the next. */
	paths = MOST_PATHS;
	return find_loop(code, head, head, (struct round){ 0 }, &unused, &paths, &round) &&
	       round.loads && !round.stores && !(round.read_before_written & round.written);
}
