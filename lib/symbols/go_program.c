/* Finds a Go program's version, its main module and its tables. */
#include "lib/symbols/go_tables.h"

#include "lib/base/text.h"

#include <gelf.h>
#include <sys/param.h>

enum { WORD = sizeof(uint64_t) };
/* In words of the tables' header. */
enum { FUNCTION_COUNT = 1, NAMES = 4, UNITS, FILES, VALUES, FUNCTIONS };
/* In the module's record, which opens with the addresses of that header and of the names. */
enum { TEXT = 22 * WORD };

static uint64_t word_of(struct bytes bytes, size_t index)
{
	struct bytes word = part_of(bytes, index * WORD, WORD);

	return word.size == WORD ? take_number(&word, WORD) : 0;
}

/* From the address to the end of its segment. */
static struct bytes bytes_from(struct module *module, uint64_t address)
{
	GElf_Phdr segment;

	for (size_t i = 0; i < module_segment_count(module); i++) {
		const uint8_t *bytes = module_segment(module, i, &segment);

		if (bytes && address - segment.p_vaddr < segment.p_filesz)
			return part_of((struct bytes){ bytes, segment.p_filesz },
				       address - segment.p_vaddr, UINT64_MAX);
	}
	return (struct bytes){ 0 };
}

static struct bytes take_text(struct bytes *bytes)
{
	const uint64_t size = take_uleb(bytes);
	const struct bytes text = part_of(*bytes, 0, size);

	*bytes = part_of(*bytes, size, UINT64_MAX);
	return text;
}

/* The second field of the line that opens so, or NULL. */
static const char *field_of(struct bytes lines, const char *start)
{
	const char *found = lines.size ? memmem(lines.at, lines.size, start, strlen(start)) : NULL;
	const char *value = found ? found + strlen(start) : NULL, *end = value;

	while (end && end < (const char *)lines.at + lines.size && !strchr("\t\n", *end))
		end++;
	return found ? name_of_part(value, end - value) : NULL;
}

/* A program that was built without modules has only its package's path, as in host/owner/project.
 */
static const char *project_of(const char *package)
{
	const bool has_host = memchr(package, '.', strcspn(package, "/"));
	size_t size = strcspn(package, "/");

	for (int part = 1; has_host && part < 3 && package[size]; part++)
		size += 1 + strcspn(package + size + 1, "/");
	return name_of_part(package, size);
}

static void read_build_info(struct go_tables *tables, const Elf_Data *data)
{
	enum { FLAGS = 15, HAS_TEXTS = 2, TEXTS = 32 };
	struct bytes info = data && data->d_buf ? (struct bytes){ data->d_buf, data->d_size } :
						  (struct bytes){ 0 };

	tables->version_text = "a Go older than 1.18";
	tables->main_package = tables->main_module = "main";
	if (info.size <= TEXTS || !(info.at[FLAGS] & HAS_TEXTS))
		return;
	info = part_of(info, TEXTS, UINT64_MAX);

	const struct bytes version = take_text(&info), lines = take_text(&info);

	tables->version_text =
		name_of_part(version.size ? (const char *)version.at : "", version.size);
	tables->main_package = field_of(lines, "path\t") ?: "main";
	tables->main_module = field_of(lines, "\nmod\t") ?: project_of(tables->main_package);
}

struct pointer {
	uint64_t place, value;
};

typedef VECTOR(struct pointer) pointer_list;

/* Some linkers leave what the loader will put there only in the relocation. */
static pointer_list read_relocations(struct module *module)
{
	pointer_list pointers = { 0 };
	GElf_Rela relocation;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(module->elf, section)) && gelf_getshdr(section, &header);) {
		Elf_Data *data = header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;

		for (int i = 0; data && gelf_getrela(data, i, &relocation); i++)
			if (GELF_R_SYM(relocation.r_info) == 0)
				PUSH(&pointers,
				     (struct pointer){ relocation.r_offset, relocation.r_addend });
	}
	SORT(&pointers, compare_addresses);
	return pointers;
}

static uint64_t pointer_at(struct module *module, const pointer_list *relocated, uint64_t place)
{
	const size_t count = relocated->items ? COUNT_UP_TO(relocated, place) : 0;

	return count && relocated->items[count - 1].place == place ?
		       relocated->items[count - 1].value :
		       word_of(bytes_from(module, place), 0);
}

static bool read_record(struct module *module, const pointer_list *relocated, uint64_t record,
			const struct go_version *version)
{
	struct go_tables *tables = module->go;
	const uint64_t address = pointer_at(module, relocated, record);
	const struct bytes header = bytes_from(module, address);

	if (!header.at || little_word_at(header, 0) != version->magic ||
	    !word_of(header, FUNCTIONS) ||
	    pointer_at(module, relocated, record + WORD) != address + word_of(header, NAMES))
		return false;
	tables->version = version;
	tables->quantum = header.at[6];
	tables->names = part_of(header, word_of(header, NAMES), UINT64_MAX);
	tables->units = part_of(header, word_of(header, UNITS), UINT64_MAX);
	tables->files = part_of(header, word_of(header, FILES), UINT64_MAX);
	tables->values = part_of(header, word_of(header, VALUES), UINT64_MAX);
	tables->functions = part_of(header, word_of(header, FUNCTIONS), UINT64_MAX);
	tables->count = MIN(word_of(header, FUNCTION_COUNT), tables->functions.size / WORD);
	tables->text = pointer_at(module, relocated, record + TEXT);
	tables->function_data =
		bytes_from(module, pointer_at(module, relocated, record + version->function_data));
	return true;
}

/* The record has no name once the file is stripped, and before Go 1.26 no section. */
static void find_tables(struct module *module, const struct go_version *version)
{
	AUTO_FREE pointer_list relocated = read_relocations(module);
	GElf_Phdr segment;

	for (size_t i = module_segment_count(module); i--;)
		if (module_segment(module, i, &segment) && (segment.p_flags & PF_W))
			for (uint64_t at = roundup(segment.p_vaddr, WORD);
			     at < segment.p_vaddr + segment.p_filesz; at += WORD)
				if (read_record(module, &relocated, at, version))
					return;
}

/* The linker's numbers for special functions change, but that of wrappers is the last. */
static void survey_functions(struct go_tables *tables)
{
	const size_t id = tables->version->function_size - sizeof(uint32_t);

	for (uint32_t i = 0; i < tables->count; i++) {
		const struct go_function function = go_function(tables, i);

		if (!function.is_go)
			continue;
		tables->wrapper_id = MAX(tables->wrapper_id, function.record.at[id]);
		tables->code = (struct span){ tables->code.begin ?: function.span.begin,
					      function.span.end };
	}
}

struct go_tables *module_go(struct module *module)
{
	GElf_Shdr header;

	if (module->has_looked_for_go)
		return module->go;
	module->has_looked_for_go = true;

	Elf_Scn *info = find_section_ending(module->elf, ".go.buildinfo", &header);

	if (!info && !find_section_ending(module->elf, ".note.go.buildid", &header))
		return NULL;
	module->go = NEW(struct go_tables);
	read_build_info(module->go, info ? elf_rawdata(info, NULL) : NULL);
	if (go_version_of(module->go->version_text))
		find_tables(module, go_version_of(module->go->version_text));
	if (module->go->version)
		survey_functions(module->go);
	return module->go;
}

void go_tables_free(struct go_tables *tables)
{
	if (tables)
		table_clear(&tables->first_lines, free);
	free(tables);
}

bool module_is_go(struct module *module)
{
	return module_go(module);
}

const char *go_version_text(struct module *module)
{
	return module_go(module)->version_text;
}

bool go_spoils_frames(struct module *module)
{
	return module_go(module) && module->go->version && module->go->version->spoils_frames;
}

struct span go_code(struct module *module)
{
	return module_go(module) ? module->go->code : (struct span){ 0 };
}

bool go_is_tool(struct module *module)
{
	return module_go(module) && strcmp(module->go->main_package, "cmd/go") == 0;
}

struct error *go_check(struct module *module, const char *label)
{
	const struct go_tables *tables = module_go(module);
	AUTO_FREE char *known = go_versions_known();

	if (!go_version_of(tables->version_text))
		return error_advise(error_new("%s was built with %s, and this coz knows Go %s",
					      label, tables->version_text, known),
				    "Build it with one of those, or get a newer coz.");
	if (!tables->code.end || !go_function_named(module, "runtime.schedule"))
		return error_advise(
			error_new("the tables of the Go program %s cannot be read", label),
			"If it is packed or obfuscated, build it plainly. It may be stripped.");
	return NULL;
}
