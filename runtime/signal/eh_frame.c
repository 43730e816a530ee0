#include "runtime/signal/eh_frame.h"

#include <dwarf.h>

uintptr_t eh_frame_pointer(struct cursor *cursor, uint8_t encoding)
{
	const uintptr_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? (uintptr_t)cursor->at : 0;

	switch (encoding & 0x0f) {
	case DW_EH_PE_uleb128:
		return base + cursor_uleb(cursor);
	case DW_EH_PE_sleb128:
		return base + cursor_sleb(cursor);
	case DW_EH_PE_udata2:
		return base + cursor_unsigned(cursor, 2);
	case DW_EH_PE_sdata2:
		return base + cursor_signed(cursor, 2);
	case DW_EH_PE_udata4:
		return base + cursor_unsigned(cursor, 4);
	case DW_EH_PE_sdata4:
		return base + cursor_signed(cursor, 4);
	default:
		return base + cursor_unsigned(cursor, 8);
	}
}

/* The body of the length-prefixed record at `at`. */
static struct cursor record_at(const struct eh_frame *frames, const uint8_t *at)
{
	struct cursor cursor = { at, frames->end, at < frames->begin };
	const uint64_t size = cursor_unsigned(&cursor, 4);

	return cursor_take(&cursor, size);
}

static void read_augmentation(struct cursor letters, struct cursor data, struct frame_entry *entry)
{
	while (cursor_has_more(&letters)) {
		switch (cursor_unsigned(&letters, 1)) {
		case 'R':
			entry->pointer_encoding = cursor_unsigned(&data, 1);
			break;
		case 'P':
			eh_frame_pointer(&data, cursor_unsigned(&data, 1));
			break;
		case 'L':
			cursor_take(&data, 1);
			break;
		case 'S':
			entry->is_signal_frame = true;
			break;
		default:
			break;
		}
	}
}

static bool read_common(struct cursor cie, struct frame_entry *entry, bool *augmented)
{
	if (cursor_unsigned(&cie, 4) != 0)
		return false;
	cursor_take(&cie, 1); /* version */

	struct cursor letters = cie;

	while (cursor_unsigned(&cie, 1))
		continue;
	letters.end = cie.at;
	entry->code_factor = cursor_uleb(&cie);
	entry->data_factor = cursor_sleb(&cie);
	entry->return_column = cursor_uleb(&cie);
	entry->pointer_encoding = DW_EH_PE_absptr;
	entry->is_signal_frame = false;
	*augmented = cursor_unsigned(&letters, 1) == 'z';
	if (*augmented)
		read_augmentation(letters, cursor_take(&cie, cursor_uleb(&cie)), entry);
	entry->common_program = cie;
	return !cie.failed;
}

static bool read_entry(const struct eh_frame *frames, const uint8_t *at, uintptr_t pc,
		       struct frame_entry *entry)
{
	struct cursor fde = record_at(frames, at);
	const uint8_t *link = fde.at;
	const uint64_t distance = cursor_unsigned(&fde, 4);
	bool augmented;

	if (fde.failed || !read_common(record_at(frames, link - distance), entry, &augmented))
		return false;
	entry->code_begin = eh_frame_pointer(&fde, entry->pointer_encoding);
	if (pc - entry->code_begin >= eh_frame_pointer(&fde, entry->pointer_encoding & 0x0f))
		return false;
	if (augmented)
		cursor_take(&fde, cursor_uleb(&fde));
	entry->program = fde;
	return !fde.failed;
}

const struct coz_row *row_find(const struct coz_row *rows, uint32_t count, intptr_t distance)
{
	uint32_t low = 0, high = count;

	while (low < high) {
		const uint32_t middle = low + (high - low) / 2;

		if (rows[middle].code <= distance)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &rows[low - 1] : NULL;
}

/* It has no rows if the header makes no sense. */
static struct frame_index read_header(const struct eh_frame *frames)
{
	struct cursor header = { frames->index.header, frames->end, !frames->index.header };
	const uint64_t version = cursor_unsigned(&header, 1);
	const uint8_t start_encoding = cursor_unsigned(&header, 1);
	const uint8_t count_encoding = cursor_unsigned(&header, 1);

	/* Every linker writes the search table in this one encoding. */
	if (version != 1 || cursor_unsigned(&header, 1) != (DW_EH_PE_datarel | DW_EH_PE_sdata4))
		return (struct frame_index){ 0 };
	eh_frame_pointer(&header, start_encoding);

	const uint32_t count = eh_frame_pointer(&header, count_encoding);
	const struct cursor table = cursor_take(&header, count * sizeof(struct coz_row));

	return (struct frame_index){ frames->index.header, (const void *)table.at,
				     table.failed ? 0 : count };
}

bool eh_frame_find(const struct eh_frame *frames, uintptr_t pc, struct frame_entry *entry)
{
	const struct frame_index index = frames->index.rows ? frames->index : read_header(frames);
	const struct coz_row *row =
		row_find(index.rows, index.count, (intptr_t)(pc - (uintptr_t)index.header));

	return row && read_entry(frames, index.header + row->value, pc, entry);
}
