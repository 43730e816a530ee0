#include "lib/symbols/bytes.h"

#include <sys/param.h>

/* libdw has already unpacked any that were compressed. */
struct bytes debug_section(struct module *module, const char *ending)
{
	Dwarf_Addr bias;
	Elf *elf = dwarf_getelf(dwfl_module_getdwarf(module->handle, &bias));
	GElf_Shdr header;
	const Elf_Data *data = elf_getdata(find_section_ending(elf, ending, &header), NULL);

	return data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size } :
				     (struct bytes){ (const uint8_t *)"", 0 };
}

struct bytes part_of(struct bytes whole, uint64_t offset, uint64_t size)
{
	offset = MIN(offset, whole.size);
	return (struct bytes){ whole.at + offset, MIN(size, whole.size - offset) };
}

uint32_t little_word_at(struct bytes bytes, uint64_t offset)
{
	uint32_t word = UINT32_MAX;

	if (part_of(bytes, offset, sizeof word).size == sizeof word)
		memcpy(&word, bytes.at + offset, sizeof word);
	return word;
}

uint64_t take_uleb(struct bytes *bytes)
{
	uint64_t value = 0, byte = 0x80;

	for (unsigned shift = 0; (byte & 0x80) && bytes->size; shift += 7, bytes->size--) {
		byte = *bytes->at++;
		value |= shift < 64 ? (byte & 0x7f) << shift : 0;
	}
	return value;
}

uint64_t take_number(struct bytes *bytes, size_t size)
{
	uint64_t number = 0;

	if (bytes->size >= size)
		memcpy(&number, bytes->at, size);
	*bytes = part_of(*bytes, size, UINT64_MAX);
	return number;
}
