#include "lib/control/taps.h"

#include "lib/symbols/go.h"

typedef VECTOR(struct coz_row) row_list;

static bool publish(const struct segment *segment, struct coz_guide guide, const row_list *rows)
{
	struct coz_guides *guides = (void *)(segment->plan + 1);
	const uint64_t count = guides->count;

	guide.first_row =
		count ? guides->list[count - 1].first_row + guides->list[count - 1].row_count : 0;
	guide.row_count = rows->count;
	if (rows->count == 0)
		return true;
	if (count == COZ_MAX_GUIDES || guide.first_row + rows->count > COZ_MAX_ROWS)
		return false;
	memcpy(guides->rows + guide.first_row, rows->items, rows->count * sizeof *rows->items);
	guides->list[count] = guide;
	guides->count = count + 1;
	return true;
}

/* A static program has no .eh_frame_hdr. */
static bool guide_to_cfi(const struct segment *segment, const struct code_file *file)
{
	const uint64_t base = file->map->span.begin;
	AUTO_FREE row_list rows = { 0 };

	if (!file->layout->has_frame_index)
		EACH (frame, &file->layout->frames)
			PUSH(&rows, (struct coz_row){ (int32_t)(frame->code - base),
						      (int32_t)(frame->entry - base) });
	return publish(segment, (struct coz_guide){ file->number, .base = base }, &rows);
}

static int32_t flags_of(struct module *module, const char *function)
{
	/* Past the last two, the frame pointer may lead to a goroutine that is running elsewhere.
	 */
	static const char *const roots[] = { "runtime.goexit", "runtime.mstart", "runtime.rt0_go",
					     "runtime.mcall", "runtime.morestack" };

	for (size_t i = 0; i < COUNT_OF(roots); i++)
		if (strcmp(function, roots[i]) == 0)
			return COZ_GO_ROOT;
	return strcmp(function, "runtime.asyncPreempt") == 0 ? COZ_GO_INTERRUPTS :
	       go_function_is_own(module, function)	     ? COZ_GO_OWN :
							       0;
}

static bool guide_to_go(const struct segment *segment, const struct code_file *file)
{
	const struct span code = go_code(file->module);
	AUTO_FREE go_frame_list frames = go_frames(file->module);
	AUTO_FREE row_list rows = { 0 };
	int32_t flags = 0;

	EACH (frame, &frames) {
		flags = frame->function ? flags_of(file->module, frame->function) | COZ_GO_FIRST :
					  flags & ~COZ_GO_FIRST;
		PUSH(&rows, (struct coz_row){ (int32_t)(frame->address - code.begin),
					      (int32_t)(frame->size << COZ_GO_FLAG_BITS) | flags });
	}
	return publish(segment,
		       (struct coz_guide){ file->number, true, go_spoils_frames(file->module),
					   .base = code.begin, .size = code.end - code.begin },
		       &rows);
}

bool guides_provide(const struct segment *segment, struct code_file *file)
{
	if (file->has_guides || !code_map_of(file))
		return true;
	file->has_guides = true;
	return guide_to_cfi(segment, file) && guide_to_go(segment, file);
}
