#include "lib/attach/wide_patches.h"

#include "lib/attach/target.h"
#include "lib/control/edits.h"

#include <sys/param.h>

struct patching {
	const struct patcher *patcher;
	const struct process *process;
	span_list insides; /* of the patches, less their first bytes */
};

/* A signal handler may have interrupted it there. Unwinding takes too long for thousands of
 * threads, so it is for those whose stack holds such an address. It may not get out of a handler,
 * so the wary go by the address alone. */
static bool is_in_the_way(struct target *target, const span_list *insides,
			  const struct tracee *tracee, bool is_wary)
{
	uint64_t words[8192];
	const struct key_registers registers = key_registers_of(&tracee->registers);
	const uint64_t sp = registers.sp & -sizeof *words;
	const uint64_t size = MIN(sizeof words, maps_at(&target->maps, sp)->span.end - sp);
	const ssize_t got = pread(target->memory, words, size, (off_t)sp);
	bool has_address = false;

	for (ssize_t i = 0; i < got / (ssize_t)sizeof *words && !has_address; i++)
		has_address = FIND_HOLDER(insides, words[i]);
	if (has_address && is_wary)
		return true;
	if (has_address || got < 0 || got == sizeof words) {
		AUTO_FREE struct stopped_thread thread = target_unwind(target, tracee);

		EACH (frame, &thread.frames)
			if (FIND_HOLDER(insides, frame->pc))
				return true;
	}
	return FIND_HOLDER(insides, registers.pc);
}

static void write_edit(void *context, struct edit edit)
{
	struct target *target = context;
	uint8_t found[COZ_BRANCH_SIZE];

	if (edit.expected &&
	    (pread(target->memory, found, sizeof found, (off_t)edit.address) != sizeof found ||
	     memcmp(found, edit.expected, sizeof found) != 0))
		return;
	/* No jump may follow a trampoline that is not there. */
	if (pwrite(target->memory, edit.bytes, edit.size, (off_t)edit.address) !=
		    (ssize_t)edit.size &&
	    !edit.expected)
		target->memory = -1;
}

static struct error *write_while_frozen(struct target *target, void *context)
{
	const struct patching *patching = context;
	const uint64_t give_up = clock_now() + SECOND / 2;
	/* An address that outlasts these tries is left over from long ago. */
	int wary_tries = target->host == COZ_HOST_GLIBC ? 0 : 10;

	for (bool is_written = false; !is_written && clock_now() < give_up; usleep(200)) {
		const bool is_wary = wary_tries-- > 0 && clock_now() + SECOND / 4 < give_up;

		is_written = target_freeze(target, clock_now() + SECOND);
		EACH (tracee, &target->frozen)
			is_written = is_written &&
				     !is_in_the_way(target, &patching->insides, tracee, is_wary);
		if (is_written)
			edits_list(patching->patcher, patching->process, EDITS_FOR_RUN, write_edit,
				   target);
		target_thaw(target);
	}
	return NULL;
}

void wide_patches_write(const struct patcher *patcher, const struct process *process)
{
	struct patching patching = { patcher, .process = process };

	for (const struct coz_patch *patch = patcher->plan->patches;
	     patch < patcher->plan->patches + patcher->plan->patch_count; patch++) {
		EACH (loaded, &process->modules) {
			const uint64_t site = loaded->bias + patch->address;

			if (patch->needs_quiet && loaded->module == patch->module)
				PUSH(&patching.insides,
				     (struct span){ site + 1, site + patch->size });
		}
	}
	SORT(&patching.insides, compare_addresses);
	if (patching.insides.count)
		error_free(target_visit(process->pid, write_while_frozen, &patching));
	CLEAR(&patching.insides);
}
