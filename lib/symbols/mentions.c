/* Finds the compilation units that may mention a name, by a search of their raw bytes. That is
 * many times quicker than parsing them all, and the program waits meanwhile. */
#include "lib/symbols/bytes.h"

#include "lib/symbols/go_tables.h"

#include <dwarf.h>

/* Offsets into the string sections. */
struct references {
	VECTOR(uint64_t) offsets;
	bool has_low_half[1 << 16];
};

static const uint8_t *find(struct bytes bytes, const uint8_t *from, const char *text)
{
	return memmem(from, bytes.at + bytes.size - from, text, strlen(text));
}

static void add_reference(struct references *references, uint64_t offset)
{
	PUSH(&references->offsets, offset);
	references->has_low_half[(uint16_t)offset] = true;
}

/* The linker lets a string stand for its endings too. A file's name may have folders before it. */
static void note_strings(struct references *references, struct bytes strings, const char *text,
			 bool is_file)
{
	for (const uint8_t *at = strings.at; (at = find(strings, at, text)); at++) {
		const struct bytes rest = part_of(strings, at - strings.at + strlen(text), 1);

		if (!rest.size || (*rest.at && (is_file || *rest.at != '<')))
			continue;
		add_reference(references, at - strings.at);
		for (const uint8_t *start = at; is_file && start > strings.at && *--start;)
			add_reference(references, start - strings.at);
	}
}

static bool refers(struct bytes bytes, const struct references *references)
{
	for (size_t i = 0; references->offsets.count && i + sizeof(uint32_t) <= bytes.size; i++) {
		uint16_t low_half;

		memcpy(&low_half, bytes.at + i, sizeof low_half);
		if (!references->has_low_half[low_half])
			continue;

		const uint64_t offset = little_word_at(bytes, i);
		const size_t count = COUNT_UP_TO(&references->offsets, offset);

		if (count && references->offsets.items[count - 1] == offset)
			return true;
	}
	return false;
}

/* With LTO or dwz, a function's name may lie in another unit or file. */
static bool borrows_names(struct bytes abbreviations)
{
	while (take_uleb(&abbreviations)) {
		take_uleb(&abbreviations); /* the tag */
		take_uleb(&abbreviations); /* whether it has children */
		for (uint64_t name, form = 1; form;) {
			name = take_uleb(&abbreviations);
			form = take_uleb(&abbreviations);
			if (form == DW_FORM_implicit_const)
				take_uleb(&abbreviations);
			if (form == DW_FORM_GNU_strp_alt || form == DW_FORM_strp_sup ||
			    ((name == DW_AT_abstract_origin || name == DW_AT_specification) &&
			     (form < DW_FORM_ref1 || form > DW_FORM_ref_udata)))
				return true;
		}
	}
	return false;
}

static uint64_t offset_in(struct unit *unit, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	return dwarf_formudata(dwarf_attr(&unit->die, name, &attribute), &offset) == 0 ? offset :
											 UINT64_MAX;
}

struct sections {
	struct bytes info, abbreviations, lines, string_offsets;
};

static bool holds(struct bytes bytes, const char *text, const struct references *references)
{
	return find(bytes, bytes.at, text) || refers(bytes, references);
}

/* Whatever is out of the ordinary may. */
static bool may_mention(struct unit *unit, const struct sections *sections, const char *text,
			bool is_file, const struct references *references)
{
	enum { LENGTH = 4, OFFSETS_HEADER = 8 };
	Dwarf_Off abbreviations;
	uint8_t offset_size = 0, type = 0;

	dwarf_cu_info(unit->die.cu, NULL, &type, NULL, NULL, NULL, NULL, &offset_size);
	if (offset_size != LENGTH || !dwarf_cu_die(unit->die.cu, &(Dwarf_Die){ 0 }, NULL,
						   &abbreviations, NULL, NULL, NULL, NULL))
		return true;
	if (is_file) {
		const struct bytes table =
			part_of(sections->lines, offset_in(unit, DW_AT_stmt_list), UINT64_MAX);
		const uint64_t header_length = (uint16_t)little_word_at(table, LENGTH) >= 5 ? 8 : 6;

		return holds(part_of(table, header_length + LENGTH,
				     little_word_at(table, header_length)),
			     text, references);
	}

	const uint64_t begin = dwarf_dieoffset(&unit->die) - dwarf_cuoffset(&unit->die);
	const uint64_t base = offset_in(unit, DW_AT_str_offsets_base);

	return type != DW_UT_compile ||
	       borrows_names(part_of(sections->abbreviations, abbreviations, UINT64_MAX)) ||
	       refers(part_of(sections->string_offsets, base,
			      little_word_at(sections->string_offsets, base - OFFSETS_HEADER)),
		      references) ||
	       holds(part_of(sections->info, begin + LENGTH, little_word_at(sections->info, begin)),
		     text, references);
}

unit_list module_units_mentioning(struct module *module, const char *text, bool is_file)
{
	const struct sections sections = { debug_section(module, "debug_info"),
					   debug_section(module, "debug_abbrev"),
					   debug_section(module, "debug_line"),
					   debug_section(module, "debug_str_offsets") };
	AUTO_FREE struct references *references = NEW(struct references);
	unit_list units = { 0 };

	note_strings(references, debug_section(module, "debug_str"), text, is_file);
	note_strings(references, debug_section(module, "debug_line_str"), text, is_file);
	SORT(&references->offsets, compare_addresses);
	EACH (unit, &module->units)
		if (unit->go_function_count ?
			    go_unit_mentions(unit, text, is_file) :
			    !sections.info.size ||
				    may_mention(unit, &sections, text, is_file, references))
			PUSH(&units, unit);
	CLEAR(&references->offsets);
	return units;
}
