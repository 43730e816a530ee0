#include "lib/control/edits.h"

#include "lib/arch/symbol_file.h"

/* GDB's jit_code_entry, and where its descriptor keeps the first. */
struct jit_entry {
	uint64_t next, previous, file, file_size;
};

enum { FIRST_ENTRY_OFFSET = 16 };

struct editor {
	const struct patcher *patcher;
	bool at_prompt;
	void (*take)(void *context, struct edit edit);
	void *context;
};

static bool belongs(const struct coz_patch *patch, const struct coz_loaded_module *loaded)
{
	return patch->module == loaded->module && patch->form != COZ_PATCH_TRAP &&
	       coz_patch_fits(patch, loaded);
}

static void edit_sites(const struct editor *editor, const struct coz_loaded_module *loaded,
		       bool wanted)
{
	const struct coz_plan *plan = editor->patcher->plan;

	for (size_t i = 0; i < editor->patcher->patches.count; i++) {
		const struct coz_patch *patch = &plan->patches[i];
		const uint64_t site = loaded->bias + patch->address;
		uint8_t diverted[COZ_MAX_PATCH_SIZE];

		if (!belongs(patch, loaded) ||
		    wanted !=
			    (patch->enabled && (!editor->at_prompt ||
						editor->patcher->patches.items[i].stays_at_prompt)))
			continue;
		coz_patch_site(patch, loaded, diverted);
		if (!wanted) {
			editor->take(editor->context,
				     (struct edit){ site, patch->original, patch->size, diverted });
		} else if (!editor->at_prompt) {
			AUTO_FREE uint8_t *code = allocate(patch->code_size, 1);

			coz_patch_trampoline(patch, plan->code, loaded, code);
			editor->take(editor->context,
				     (struct edit){ loaded->arena + patch->arena_offset, code,
						    patch->code_size, NULL });
			editor->take(editor->context,
				     (struct edit){ site, diverted, patch->size, patch->original });
		}
	}
}

/* For all that share the arena of `loaded`. It covers removed patches too, since a thread may still
 * be in one. Returns the list's new head. */
static uint64_t edit_symbols(const struct editor *editor, const struct process *process,
			     const struct coz_loaded_module *loaded, uint64_t next)
{
	AUTO_FREE VECTOR(struct named_trampoline) all = { 0 };
	const uint64_t at = loaded->arena + loaded->arena_size / 2;
	const struct patcher *patcher = editor->patcher;

	EACH (earlier, &process->modules)
		if (earlier < loaded && earlier->arena == loaded->arena)
			return next;
	EACH (planned, &patcher->patches)
		EACH (other, &process->modules)
			if (other->arena == loaded->arena &&
			    belongs(&patcher->plan->patches[planned - patcher->patches.items],
				    other))
				PUSH(&all,
				     (struct named_trampoline){ planned->name, &planned->trampoline,
								other->bias });
	if (all.count == 0)
		return next;

	AUTO_FREE byte_list file = symbol_file_build(all.items, all.count, loaded);
	const struct jit_entry entry = { next, 0, at + sizeof entry, file.count };

	if (sizeof entry + file.count > loaded->arena_size / 2)
		return next;
	editor->take(editor->context, (struct edit){ entry.file, file.items, file.count, NULL });
	editor->take(editor->context,
		     (struct edit){ at, (const uint8_t *)&entry, sizeof entry, NULL });
	return at;
}

void edits_list(const struct patcher *patcher, const struct process *process,
		enum edits_purpose purpose, void (*take)(void *context, struct edit edit),
		void *context)
{
	const struct editor editor = { patcher, purpose == EDITS_FOR_PROMPT, take, context };
	uint64_t first = 0;

	EACH (loaded, &process->modules) {
		if (purpose != EDITS_WHILE_RUNNING) {
			edit_sites(&editor, loaded, false);
			edit_sites(&editor, loaded, true);
		}
		first = edit_symbols(&editor, process, loaded, first);
	}
	if (first)
		take(context, (struct edit){ process->jit_descriptor + FIRST_ENTRY_OFFSET,
					     (const uint8_t *)&first, sizeof first, NULL });
}
