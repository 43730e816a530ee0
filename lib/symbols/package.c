#include "lib/symbols/package.h"

#include "lib/base/text.h"
#include "lib/symbols/bytes.h"

#include <dwarf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

struct packed_unit {
	uint8_t *file; /* a private mapping, whose section headers name this unit's parts alone */
	size_t size;
	Elf *elf;
	Dwarf *dwarf;
	Dwarf_Half version;
	uint64_t base; /* of its ranges */
	struct bytes addresses, ranges;
};

/* The package's index numbers its columns so. */
static const char *const section_names[] = { [1] = ".debug_info.dwo",
					     [3] = ".debug_abbrev.dwo",
					     [6] = ".debug_str_offsets.dwo",
					     [8] = ".debug_rnglists.dwo" };

static struct bytes section_in(Elf *elf, const char *name)
{
	GElf_Shdr header;
	const Elf_Data *data = elf_rawdata(find_section_ending(elf, name, &header), NULL);

	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size } :
				     (struct bytes){ (const uint8_t *)"", 0 };
}

static void put_header(const struct packed_unit *packed, Elf *whole, Elf_Scn *section,
		       GElf_Shdr header)
{
	GElf_Ehdr file = { 0 };

	gelf_getehdr(whole, &file);

	const uint64_t at = file.e_shoff + elf_ndxscn(section) * sizeof header;

	if (section && at < packed->size && sizeof header <= packed->size - at)
		memcpy(packed->file + at, &header, sizeof header);
}

static void narrow_section(const struct packed_unit *packed, Elf *whole, const char *name,
			   uint64_t offset, uint64_t size)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section_ending(whole, name, &header);

	if (!section || offset + size > header.sh_size)
		return;
	header.sh_offset += offset;
	header.sh_size = size;
	put_header(packed, whole, section, header);
}

/* With an index there, libdw would not take it for split debug info. */
static void hide_section(const struct packed_unit *packed, Elf *whole, const char *name)
{
	put_header(packed, whole, find_section_ending(whole, name, &(GElf_Shdr){ 0 }),
		   (GElf_Shdr){ 0 });
}

/* The index is a header, a hash table of ids, their rows, the columns' meanings, and then a table
 * each of offsets and of sizes. */
static bool narrow_sections(const struct packed_unit *packed, Elf *whole, uint64_t id)
{
	enum { HEADER = 16, WORD = 4 };
	const struct bytes index = section_in(whole, ".debug_cu_index");
	const uint64_t columns = little_word_at(index, 4), units = little_word_at(index, 8),
		       slots = little_word_at(index, 12);
	const uint64_t meanings = HEADER + slots * (sizeof id + WORD);
	struct bytes ids = part_of(index, HEADER, slots * sizeof id);
	uint64_t slot = 0;

	while (ids.size && take_number(&ids, sizeof id) != id)
		slot++;
	if (slot >= slots || meanings > index.size || columns > index.size)
		return false;

	const uint64_t offsets =
		meanings +
		little_word_at(index, HEADER + slots * sizeof id + slot * WORD) * columns * WORD;

	for (uint64_t column = 0; column < columns; column++) {
		const uint32_t meaning = little_word_at(index, meanings + column * WORD);

		if (meaning < COUNT_OF(section_names) && section_names[meaning])
			narrow_section(
				packed, whole, section_names[meaning],
				little_word_at(index, offsets + column * WORD),
				little_word_at(index, offsets + (units * columns + column) * WORD));
	}
	hide_section(packed, whole, ".debug_cu_index");
	hide_section(packed, whole, ".debug_tu_index");
	return true;
}

static bool map_package(struct packed_unit *packed, const char *program, uint64_t id)
{
	AUTO_FREE char *path = text_format("%s.dwp", program);
	AUTO_CLOSE const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status;
	void *mapped = fstat(file, &status) == 0 ?
			       mmap(NULL, status.st_size, PROT_READ | PROT_WRITE,
				    MAP_PRIVATE | MAP_NORESERVE, file, 0) :
			       MAP_FAILED;

	if (mapped == MAP_FAILED)
		return false;
	packed->file = mapped;
	packed->size = status.st_size;

	Elf *whole = elf_begin(file, ELF_C_READ_MMAP, NULL);
	const bool is_there =
		gelf_getclass(whole) == ELFCLASS64 && narrow_sections(packed, whole, id);

	elf_end(whole);
	return is_there;
}

static uint64_t raw_offset(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_attr(die, name, &attribute) ?
		       little_word_at((struct bytes){ attribute.valp, sizeof(uint32_t) }, 0) :
		       0;
}

bool package_open_unit(struct unit *unit, Dwarf_Die *die)
{
	struct packed_unit *packed = NEW(struct packed_unit);
	Dwarf_CU *inner;
	uint64_t id = 0;

	dwarf_cu_info(unit->die.cu, &packed->version, NULL, NULL, NULL, &id, NULL, NULL);
	if (!map_package(packed, unit->module->path, id) ||
	    !(packed->elf = elf_memory((char *)packed->file, packed->size)) ||
	    !(packed->dwarf = dwarf_begin_elf(packed->elf, DWARF_C_READ, NULL)) ||
	    dwarf_get_units(packed->dwarf, NULL, &inner, NULL, NULL, die, NULL) != 0) {
		package_close_unit(packed);
		return false;
	}
	dwarf_lowpc(&unit->die, &packed->base);
	packed->addresses = part_of(debug_section(unit->module, "debug_addr"),
				    raw_offset(&unit->die, DW_AT_addr_base) ?:
					    raw_offset(&unit->die, DW_AT_GNU_addr_base),
				    UINT64_MAX);
	packed->ranges = packed->version >= 5 ?
				 section_in(packed->elf, ".debug_rnglists.dwo") :
				 part_of(debug_section(unit->module, "debug_ranges"),
					 raw_offset(&unit->die, DW_AT_GNU_ranges_base), UINT64_MAX);
	unit->packed = packed;
	return true;
}

void package_close_unit(struct packed_unit *packed)
{
	if (!packed)
		return;
	dwarf_end(packed->dwarf);
	elf_end(packed->elf);
	if (packed->file)
		munmap(packed->file, packed->size);
	free(packed);
}

static uint64_t address_at(const struct packed_unit *packed, uint64_t index)
{
	struct bytes entry = part_of(packed->addresses, index * sizeof(uint64_t), sizeof(uint64_t));

	return take_number(&entry, sizeof(uint64_t));
}

uint64_t unit_address(const struct unit *unit, Dwarf_Attribute *attribute)
{
	Dwarf_Addr value;

	if (dwarf_formaddr(attribute, &value) == 0)
		return value;
	switch (unit->packed && attribute ? dwarf_whatform(attribute) : 0) {
	case DW_FORM_addrx:
	case DW_FORM_addrx1 ... DW_FORM_addrx4:
	case DW_FORM_GNU_addr_index:
		return dwarf_formudata(attribute, &value) == 0 ? address_at(unit->packed, value) :
								 0;
	default:
		return 0;
	}
}

static void add_pairs(const struct packed_unit *packed, struct bytes list, span_list *spans)
{
	for (uint64_t base = packed->base; list.size;) {
		const uint64_t begin = take_number(&list, sizeof begin),
			       end = take_number(&list, sizeof end);

		if (begin == UINT64_MAX)
			base = end;
		else if (begin || end)
			PUSH(spans, (struct span){ base + begin, base + end });
		else
			return;
	}
}

static void add_range_list(const struct packed_unit *packed, struct bytes list, span_list *spans)
{
	for (uint64_t base = packed->base;;) {
		const uint64_t kind = take_number(&list, 1), first = take_uleb(&list);

		if (kind == DW_RLE_base_addressx)
			base = address_at(packed, first);
		else if (kind == DW_RLE_startx_endx)
			PUSH(spans, (struct span){ address_at(packed, first),
						   address_at(packed, take_uleb(&list)) });
		else if (kind == DW_RLE_startx_length)
			PUSH(spans, (struct span){ address_at(packed, first),
						   address_at(packed, first) + take_uleb(&list) });
		else if (kind == DW_RLE_offset_pair)
			PUSH(spans, (struct span){ base + first, base + take_uleb(&list) });
		else
			return;
	}
}

static void add_packed_spans(const struct unit *unit, Dwarf_Die *die, span_list *spans)
{
	enum { LISTS_HEADER = 12, LONGEST_ULEB = 10 };
	const struct packed_unit *packed = unit->packed;
	Dwarf_Attribute attribute;
	const uint64_t low = unit_address(unit, dwarf_attr(die, DW_AT_low_pc, &attribute));
	Dwarf_Word size;

	if (low && dwarf_formudata(dwarf_attr(die, DW_AT_high_pc, &attribute), &size) == 0) {
		PUSH(spans, (struct span){ low, unit_address(unit, &attribute) ?: low + size });
	} else if (dwarf_attr(die, DW_AT_ranges, &attribute)) {
		const uint64_t offset =
			dwarf_hasform(&attribute, DW_FORM_rnglistx) ?
				LISTS_HEADER +
					(uint64_t)little_word_at(
						packed->ranges,
						LISTS_HEADER + sizeof(uint32_t) *
								       take_uleb(&(struct bytes){
									       attribute.valp,
									       LONGEST_ULEB })) :
				raw_offset(die, DW_AT_ranges);

		(packed->version >= 5 ? add_range_list : add_pairs)(
			packed, part_of(packed->ranges, offset, UINT64_MAX), spans);
	}
}

void unit_add_spans(const struct unit *unit, Dwarf_Die *die, span_list *spans)
{
	Dwarf_Addr base, begin, end;

	if (unit->packed)
		add_packed_spans(unit, die, spans);
	else
		for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &begin, &end)) > 0;)
			PUSH(spans, (struct span){ begin, end });
}
