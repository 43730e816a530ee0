#include "runtime/signal/modules.h"

#include "runtime/signal/arena.h"
#include "runtime/signal/cursor.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/paths.h"
#include "runtime/signal/state.h"

#include <string.h>

static char executable[COZ_MAX_PATH];
/* Where in runtime.modules each number was last put. */
static uint16_t index_of[COZ_MAX_MODULES];

void module_learn_executable(void)
{
	PATH_SYSCALL(readlink, readlinkat, "/proc/self/exe", executable, sizeof executable - 1);
}

static struct cursor find_in_notes(struct cursor notes, uint64_t alignment, uint64_t wanted)
{
	while (cursor_has_more(&notes)) {
		const uint64_t name_size = cursor_unsigned(&notes, 4);
		const uint64_t size = cursor_unsigned(&notes, 4);
		const uint64_t type = cursor_unsigned(&notes, 4);
		const struct cursor name = cursor_take(&notes, name_size);

		cursor_take(&notes, -(uintptr_t)notes.at & (alignment - 1));

		const struct cursor body = cursor_take(&notes, size);

		if (!body.failed && type == wanted && name_size == 4 &&
		    memcmp(name.at, "GNU", 4) == 0)
			return body;
		cursor_take(&notes, -(uintptr_t)notes.at & (alignment - 1));
	}
	return (struct cursor){ 0 };
}

struct segments {
	const ElfW(Phdr) * begin, *end;
};

static struct segments segments_of(const struct module_extent *extent)
{
	const ElfW(Ehdr) *header = (const void *)extent->begin;
	const ElfW(Phdr) *first = (const void *)(extent->begin + header->e_phoff);

	/* Only the first page is sure to be mapped. */
	if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 ||
	    header->e_phoff + header->e_phnum * sizeof *first > SMALLEST_PAGE)
		return (struct segments){ 0 };
	return (struct segments){ first, first + header->e_phnum };
}

static struct cursor find_note(const struct module_extent *extent, uint64_t type)
{
	const struct segments segments = segments_of(extent);
	struct cursor found = { 0 };

	for (const ElfW(Phdr) *each = segments.begin; each != segments.end && !found.at; each++) {
		const uint8_t *begin = (const uint8_t *)(extent->bias + each->p_vaddr);

		if (each->p_type == PT_NOTE)
			found = find_in_notes(
				(struct cursor){ begin, begin + each->p_filesz, false },
				each->p_align == 8 ? 8 : 4, type);
	}
	return found;
}

uintptr_t module_code_end(const struct module_extent *extent)
{
	const struct segments segments = segments_of(extent);
	uintptr_t end = 0;

	for (const ElfW(Phdr) *each = segments.begin; each != segments.end; each++)
		if (each->p_type == PT_LOAD && (each->p_flags & PF_X))
			end = larger(end, extent->bias + each->p_vaddr + each->p_memsz);
	return end ?: extent->end;
}

int module_code_protection(const struct module_extent *extent)
{
	const struct cursor properties = find_note(extent, NT_GNU_PROPERTY_TYPE_0);

	return arch_code_protection(properties.at, properties.end - properties.at);
}

static void describe(struct coz_module *module, enum coz_module_kind kind, const char *path,
		     struct cursor build_id)
{
	module->path = path_publish(path);
	module->kind = kind;
	module->is_bare = HOST_IS_BARE;
	module->build_id_size = smaller(build_id.end - build_id.at, COZ_MAX_BUILD_ID);
	if (build_id.at)
		memcpy(module->build_id, build_id.at,
		       smaller(build_id.end - build_id.at, COZ_MAX_BUILD_ID));
	module->ready = 1;
}

static uint32_t number_by_key(uint64_t key, enum coz_module_kind kind, const char *path,
			      struct cursor build_id)
{
	for (uint32_t probe = 0; probe < COZ_MAX_MODULES; probe++) {
		const uint32_t number = 1 + (key / 2 + probe) % (COZ_MAX_MODULES - 1);
		_Atomic uint64_t *slot = &runtime.shared->module_keys[number];
		uint64_t seen = LOAD(*slot);

		if (seen == 0 && atomic_compare_exchange_strong(slot, &seen, key)) {
			describe(&runtime.shared->modules[number], kind, path, build_id);
			return number;
		}
		if (seen == key)
			return number;
	}
	trouble(COZ_TROUBLE_MODULES);
	return 0;
}

uint32_t module_number(const struct module_extent *extent)
{
	const char *name = extent->name;
	const char *path = name[0] ? name : executable;
	const struct cursor build_id = find_note(extent, NT_GNU_BUILD_ID);
	/* Two copies of a library can be loaded at once, so its path counts too. */
	const uint64_t named =
		hash_bytes(1 + HOST_IS_BARE, path, build_id.at && !name[0] ? 0 : strlen(path));

	return number_by_key(1 | hash_bytes(named, build_id.at, build_id.end - build_id.at),
			     name[0] ? COZ_MODULE_LIBRARY : COZ_MODULE_EXECUTABLE, path, build_id);
}

uint32_t module_of_classes(const char *path)
{
	return number_by_key(1 | hash_bytes(COZ_MODULE_CLASSES, path, strlen(path)),
			     COZ_MODULE_CLASSES, path, (struct cursor){ 0 });
}

struct coz_loaded_module *module_loaded(uint32_t number)
{
	const uint32_t index = index_of[number % COZ_MAX_MODULES];

	return number && index < loaded_count() && runtime.modules[index].module == number ?
		       &runtime.modules[index] :
		       NULL;
}

static struct coz_loaded_module *claim_entry(uint32_t number)
{
	for (uint32_t i = 0; i < loaded_count(); i++)
		if (runtime.modules[i].module == 0 &&
		    __atomic_compare_exchange_n(&runtime.modules[i].module, &(uint32_t){ 0 },
						number, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
			return &runtime.modules[i];

	const uint32_t index = runtime.module_count++;

	if (index < COZ_MAX_PROCESS_MODULES)
		return &runtime.modules[index];
	runtime.module_count = COZ_MAX_PROCESS_MODULES;
	trouble(COZ_TROUBLE_MODULES);
	return NULL;
}

void module_publish(const struct coz_loaded_module *loaded)
{
	runtime.process->modules[loaded - runtime.modules] = *loaded;
	raise_limit(&runtime.process->module_count, loaded - runtime.modules + 1);
	runtime.process->modules_changed++;
}

void module_announce(uint32_t number, uintptr_t bias)
{
	struct coz_loaded_module *loaded = module_loaded(number);

	if (number == 0 || (loaded && loaded->bias == bias))
		return;
	if (loaded && module_is_at(loaded, loaded->bias)) {
		trouble(COZ_TROUBLE_TWICE);
		return;
	}
	if (!loaded && !(loaded = claim_entry(number)))
		return;
	*loaded = (struct coz_loaded_module){ .module = number, .bias = bias };
	index_of[number] = loaded - runtime.modules;
	module_publish(loaded);
}

bool module_is_at(const struct coz_loaded_module *loaded, uintptr_t address)
{
	struct module_extent extent;

	/* The loader forgets a library only after it has unmapped it. */
	return module_find(address, &extent) &&
	       memory_is_readable(&(struct memory_reader){ 0 }, extent.begin, 1) &&
	       extent.bias == loaded->bias && module_number(&extent) == loaded->module;
}

coz_place module_place(uintptr_t address)
{
	const struct coz_loaded_module *below = NULL;

	if (address < SMALLEST_PAGE || arenas_hold(address))
		return 0;
	for (const struct coz_loaded_module *loaded = runtime.modules;
	     loaded < runtime.modules + loaded_count(); loaded++)
		if (loaded->module && loaded->bias <= address &&
		    (!below || loaded->bias > below->bias))
			below = loaded;
	return below ? coz_place_make(below->module, address - below->bias) : 0;
}
