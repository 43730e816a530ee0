/* Finds the modules, in the process's memory map. */
#include "runtime/bare/bare.h"

#include "runtime/maps.h"
#include "runtime/signal/arena.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/patches.h"

#include <string.h>
#include <sys/mman.h>

enum { MOST_MODULES = 512 };

/* Entries are only added, so a signal handler may read them at any time. */
static struct known_module {
	struct module_extent extent;
	uint32_t number;
	atomic_bool is_mapped;
} modules[MOST_MODULES];
static _Atomic size_t count;
static char names[1 << 16];
static size_t names_used = 1;
static atomic_bool has_new_code;
static uintptr_t stack_end;

uintptr_t host_stack_end(void)
{
	return stack_end;
}

static const struct coz_guides *guides(void)
{
	return (const void *)(runtime.plan + 1);
}

const struct coz_guide *guide_of(uint32_t module, bool is_for_go)
{
	const struct coz_guide *first = guides()->list;

	for (const struct coz_guide *guide = first + guides()->count; guide-- > first;)
		if (guide->module == module && guide->is_go == is_for_go)
			return guide;
	return NULL;
}

const struct coz_row *guide_rows(const struct coz_guide *guide)
{
	return guides()->rows + guide->first_row;
}

static bool holds(const struct module_extent *extent, uintptr_t address)
{
	return address - extent->begin < extent->end - extent->begin;
}

bool module_find(uintptr_t address, struct module_extent *extent)
{
	for (const struct known_module *module = modules; module < modules + count; module++) {
		if (!holds(&module->extent, address) || !module->is_mapped)
			continue;

		const struct coz_guide *guide =
			module->extent.frames.header ? NULL : guide_of(module->number, false);

		*extent = module->extent;
		if (guide)
			extent->frames =
				(struct frame_index){ (const uint8_t *)(extent->bias + guide->base),
						      guide_rows(guide), guide->row_count };
		return true;
	}
	return false;
}

static bool survey(uintptr_t begin, struct module_extent *extent)
{
	const ElfW(Ehdr) *header = (const void *)begin;

	if (!header || !memory_is_readable(&(struct memory_reader){ 0 }, begin, 1) ||
	    memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof(ElfW(Phdr)) > SMALLEST_PAGE)
		return false;

	const ElfW(Phdr) *first = (const void *)(begin + header->e_phoff),
			 *end = first + header->e_phnum;

	*extent = (struct module_extent){ .begin = begin };
	for (const ElfW(Phdr) *each = first; each < end; each++) {
		if (each->p_type != PT_LOAD)
			continue;
		if (!extent->end)
			extent->bias = begin - (each->p_vaddr - each->p_offset);
		extent->end = extent->bias + each->p_vaddr + each->p_memsz;
	}
	for (const ElfW(Phdr) *each = first; each < end; each++)
		if (each->p_type == PT_GNU_EH_FRAME)
			extent->frames.header = (const uint8_t *)(extent->bias + each->p_vaddr);
	return extent->end;
}

static void remember(struct module_extent extent, const char *path)
{
	const char *name = holds(&extent, coz_bare_orders.executable) ? "" :
			   path[0] == '['			      ? "linux-vdso.so.1" :
									path;
	const size_t size = strlen(name) + 1;

	for (struct known_module *module = modules; module < modules + count; module++) {
		if (module->extent.begin == extent.begin && module->extent.end == extent.end &&
		    strcmp(module->extent.name, name) == 0) {
			module->is_mapped = true;
			return;
		}
	}
	if (count == MOST_MODULES || names_used + size > sizeof names) {
		trouble(COZ_TROUBLE_MODULES);
		return;
	}
	extent.name = memcpy(names + names_used, name, size);
	names_used += size;
	modules[count] = (struct known_module){ extent, .is_mapped = true };
	count++;
	if (path[0] == '[')
		libc_use_vdso(&extent);
}

/* A file is a module if some of it is code. Its header is not read before that is known. */
static void read_maps(void)
{
	static char path[COZ_MAX_PATH];
	struct module_extent extent;
	struct mapping mapping;
	struct maps maps;
	uint64_t header = 0, file = 0;

	if (!maps_open(&maps))
		return;
	for (struct known_module *module = modules; module < modules + count; module++)
		if (!memory_is_readable(&(struct memory_reader){ 0 }, module->extent.begin, 1))
			module->is_mapped = false;
	while (maps_next(&maps, &mapping, path, sizeof path)) {
		const uint64_t named = hash_bytes(1, path, strlen(path));

		if (strcmp(path, "[stack]") == 0)
			stack_end = mapping.end;
		if (path[0] != '/' && strcmp(path, "[vdso]") != 0)
			continue;
		if (mapping.offset == 0 &&
		    !(named == file && survey(header, &extent) && holds(&extent, mapping.begin))) {
			header = mapping.begin;
			file = named;
		}
		if ((mapping.protection & PROT_EXEC) && named == file && survey(header, &extent))
			remember(extent, path);
	}
	maps_close(&maps);
}

static void announce(struct known_module *module)
{
	const bool is_vdso = module->extent.name[0] && module->extent.name[0] != '/';
	struct coz_loaded_module *loaded;

	module->number = module_number(&module->extent);
	module_announce(module->number, module->extent.bias);
	/* A tracer patches a stopped process, which cannot make room then. */
	if ((runtime.plan->debugged || runtime.is_attached) && !is_vdso &&
	    (loaded = module_loaded(module->number)))
		arena_provide(loaded, module->extent.begin);
}

void mappings_read(void)
{
	patches_lock();
	read_maps();
	/* The executable comes first. */
	for (int wants_name = 0; wants_name < 2; wants_name++)
		for (struct known_module *module = modules; module < modules + count; module++)
			if (module->is_mapped && (module->extent.name[0] != '\0') == wants_name)
				announce(module);
	/* One that is back where it was needs its patches again. */
	runtime.process->modules_changed++;
	patches_unlock();
}

void mappings_note_code(void)
{
	has_new_code = true;
}

void mappings_note_unmapping(uintptr_t begin, size_t size)
{
	for (struct known_module *module = modules; module < modules + count; module++) {
		if (!module->is_mapped || module->extent.begin - begin >= size)
			continue;
		patches_lock();
		module->is_mapped = false;
		patches_unlock();
	}
}

/* A loader closes a library once all of it is mapped, and before any of it runs. */
void mappings_note_close(void)
{
	if (!LOAD(has_new_code) || !runtime.signals || !controller_lives() ||
	    !is_profiled_process() || !atomic_exchange(&has_new_code, false))
		return;
	mappings_read();
	place_points(false);
}
