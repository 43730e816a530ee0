#include "lib/symbols/layout.h"

#include "lib/base/table.h"
#include "lib/symbols/go.h"
#include "lib/symbols/internal.h"

#include <dwarf.h>
#include <gelf.h>

/* Reads exception tables, which libdw leaves alone. Past the end it reads zeros. */
struct reader {
	struct code_bytes bytes;
	uint64_t address;
};

static uint64_t read_number(struct reader *reader, size_t size, bool is_signed)
{
	const uint64_t at = reader->address - reader->bytes.address;
	const size_t spare = (64 - 8 * size) % 64;
	uint64_t value = 0;

	if (at < reader->bytes.size && size <= reader->bytes.size - at)
		memcpy(&value, reader->bytes.bytes + at, size);
	reader->address += size;
	return is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value;
}

static uint64_t read_uleb(struct reader *reader)
{
	uint64_t value = 0, byte = 0x80;

	for (unsigned shift = 0; byte & 0x80; shift += 7) {
		byte = read_number(reader, 1, false);
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
	}
	return value;
}

static uint64_t read_encoded(struct reader *reader, uint8_t encoding)
{
	static const uint8_t sizes[8] = { 8, 0, 2, 4, 8, 8, 8, 8 };
	const uint64_t base = (encoding & 0x70) == DW_EH_PE_pcrel ? reader->address : 0;
	const uint8_t size = sizes[encoding & 7];

	if (encoding == DW_EH_PE_omit)
		return 0;

	const uint64_t value =
		size ? read_number(reader, size, encoding & DW_EH_PE_signed) : read_uleb(reader);

	return value ? base + value : 0;
}

static void read_landing_pads(struct layout *layout, uint64_t table, uint64_t function)
{
	struct reader reader = { layout_segment(layout, table), table };
	const uint64_t base = read_encoded(&reader, read_number(&reader, 1, false)) ?: function;

	if (read_number(&reader, 1, false) != DW_EH_PE_omit)
		read_uleb(&reader);

	const uint8_t encoding = read_number(&reader, 1, false);
	const uint64_t size = read_uleb(&reader), start = reader.address;

	while (reader.address - start < size && size < reader.bytes.size &&
	       encoding != DW_EH_PE_omit) {
		read_encoded(&reader, encoding); /* where the calls start */
		read_encoded(&reader, encoding); /* and their length */

		const uint64_t pad = read_encoded(&reader, encoding);

		read_uleb(&reader); /* the action */
		if (pad)
			PUSH(&layout->landing_pads, base + pad);
	}
}

struct encodings {
	uint8_t address, table;
	bool is_for_signals;
};

static struct reader reader_at(struct code_bytes section, const uint8_t *at)
{
	return (struct reader){ section, section.address + (at - section.bytes) };
}

static struct encodings *read_encodings(struct code_bytes section, const Dwarf_CIE *common)
{
	struct encodings *encodings = NEW(struct encodings);
	struct reader reader = reader_at(section, common->augmentation_data ?: section.bytes);

	encodings->table = DW_EH_PE_omit;
	encodings->is_for_signals = strchr(common->augmentation, 'S');
	for (const char *letter = common->augmentation; *letter; letter++) {
		if (*letter == 'R')
			encodings->address = read_number(&reader, 1, false);
		else if (*letter == 'L')
			encodings->table = read_number(&reader, 1, false);
		else if (*letter == 'P')
			read_encoded(&reader, read_number(&reader, 1, false));
	}
	return encodings;
}

static void read_function(struct layout *layout, struct reader reader,
			  const struct encodings *encodings, uint64_t entry)
{
	const uint64_t begin = read_encoded(&reader, encodings->address);
	const uint64_t size = read_encoded(&reader, encodings->address & 0x0f);
	const uint64_t table = encodings->table != DW_EH_PE_omit && read_uleb(&reader) ?
				       read_encoded(&reader, encodings->table) :
				       0;

	/* The way back from a signal is described from a byte too early, for unwinders. */
	if (size && !encodings->is_for_signals)
		PUSH(&layout->functions, (struct span){ begin, begin + size });
	if (size)
		PUSH(&layout->frames, (struct described_code){ begin, entry });
	if (table)
		read_landing_pads(layout, table, begin);
}

static void read_frames(struct layout *layout, Elf *elf, Elf_Data *data, uint64_t address)
{
	const unsigned char *identity = (const unsigned char *)elf_getident(elf, NULL);
	const struct code_bytes section = { data->d_buf, address, data->d_size };
	struct table commons = { 0 };
	Dwarf_CFI_Entry entry;

	for (Dwarf_Off at = 0, next; dwarf_next_cfi(identity, data, true, at, &next, &entry) == 0;
	     at = next) {
		const struct encodings *encodings;

		if (dwarf_cfi_cie_p(&entry))
			table_put(&commons, at, 0, read_encodings(section, &entry.cie));
		else if ((encodings = table_get(&commons, entry.fde.CIE_pointer, 0)))
			read_function(layout, reader_at(section, entry.fde.start), encodings,
				      address + at);
	}
	table_clear(&commons, free);
}

static void read_sections(struct layout *layout, Elf *elf)
{
	GElf_Shdr header;
	Elf_Data *frames = elf_rawdata(find_section_ending(elf, ".eh_frame", &header), NULL);

	if (frames && frames->d_buf)
		read_frames(layout, elf, frames, header.sh_addr);
	layout->has_frame_index = find_section_ending(elf, ".eh_frame_hdr", &header);
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		const struct code_bytes segment = layout_segment(layout, header.sh_addr);

		if ((header.sh_flags & SHF_EXECINSTR) && segment.size &&
		    header.sh_size <= segment.size - (header.sh_addr - segment.address))
			PUSH(&layout->code,
			     (struct span){ header.sh_addr, header.sh_addr + header.sh_size });
	}
}

/* Among those that start together, the longest comes first. */
static int compare_functions(const void *a, const void *b)
{
	return compare_addresses(a, b) ?:
		       ORDER(((const struct span *)b)->end, ((const struct span *)a)->end);
}

struct layout *layout_read(struct module *module)
{
	struct layout *layout = NEW(struct layout);
	size_t count;
	const struct symbol *symbols = module_symbols(module, &count);
	GElf_Ehdr header;
	GElf_Phdr segment;

	layout->is_relocatable = gelf_getehdr(module->elf, &header) && header.e_type == ET_DYN;
	for (size_t i = 0; i < module_segment_count(module); i++) {
		const uint8_t *bytes = module_segment(module, i, &segment);

		if (bytes)
			PUSH(&layout->segments,
			     (struct code_bytes){ bytes, segment.p_vaddr, segment.p_filesz });
		if (bytes && (segment.p_flags & PF_W))
			layout->data =
				(struct span){ segment.p_vaddr, segment.p_vaddr + segment.p_memsz };
	}
	read_sections(layout, module->elf);
	for (size_t i = 0; i < count; i++)
		PUSH(&layout->functions, symbols[i].span);
	layout->go_code = go_code(module);
	SORT(&layout->frames, compare_addresses);
	SORT(&layout->code, compare_addresses);
	SORT(&layout->functions, compare_functions);
	return layout;
}

void layout_free(struct layout *layout)
{
	if (!layout)
		return;
	CLEAR(&layout->segments);
	CLEAR(&layout->code);
	CLEAR(&layout->functions);
	CLEAR(&layout->landing_pads);
	CLEAR(&layout->frames);
	free(layout);
}

struct code_bytes layout_segment(const struct layout *layout, uint64_t address)
{
	EACH (segment, &layout->segments)
		if (address - segment->address < segment->size)
			return *segment;
	return (struct code_bytes){ 0 };
}
