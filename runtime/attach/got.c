#include "runtime/attach/got.h"

#include "runtime/real.h"
#include "runtime/signal/hooks.h"
#include "runtime/signal/patches.h"

#include <dlfcn.h>
#include <string.h>

enum { MOST_WRAPPERS = 256 };

static struct wrapper {
	const char *name;
	void *ours, *real;
	bool is_default; /* an entry that is not resolved yet would lead to `real` */
} wrappers[MOST_WRAPPERS];
static size_t wrapper_count;

struct imports {
	const struct dl_phdr_info *module;
	struct dl_find_object extent;
	const ElfW(Dyn) * dynamic;
	uintptr_t protected_begin, protected_end;
};

static const struct wrapper *find_wrapper(const char *name)
{
	for (size_t i = 0; i < wrapper_count; i++)
		if (wrappers[i].name[0] == name[0] && strcmp(wrappers[i].name, name) == 0)
			return &wrappers[i];
	return NULL;
}

static void add_wrapper(void *self, const char *name)
{
	void *real = real_find(&(struct real_function){ .name = name });
	void *ours = real_dlsym()(self, name);

	if (real && ours != real && !find_wrapper(name) && wrapper_count < MOST_WRAPPERS)
		wrappers[wrapper_count++] =
			(struct wrapper){ name, ours, real,
					  real_dlsym()(RTLD_DEFAULT, name) == real };
}

void got_list_wrappers(void)
{
	static const char *const without_real[] = { "dlsym", "sigprocmask", "sigwait",
						    "sigwaitinfo", "_Exit" };
	void *self = wrapper_count ? NULL : dlopen(COZ_RUNTIME_FILE, RTLD_LAZY | RTLD_NOLOAD);

	if (!self)
		return;
	for (const struct real_function *function = first_real; function < end_of_real; function++)
		add_wrapper(self, function->name);
	for (size_t i = 0; i < sizeof without_real / sizeof *without_real; i++)
		add_wrapper(self, without_real[i]);
}

static bool holds(const struct dl_find_object *extent, const void *address)
{
	return address >= extent->dlfo_map_start && address < extent->dlfo_map_end;
}

static uint64_t dynamic_value(const struct imports *imports, int64_t tag)
{
	for (const ElfW(Dyn) *entry = imports->dynamic; entry->d_tag != DT_NULL; entry++)
		if (entry->d_tag == tag)
			return entry->d_un.d_val;
	return 0;
}

/* The loader adds the bias to these, unless the section is read-only. */
static const void *dynamic_pointer(const struct imports *imports, int64_t tag)
{
	const uintptr_t value = dynamic_value(imports, tag), bias = imports->module->dlpi_addr;

	return (const void *)(value < bias ? value + bias : value);
}

static void hook_table(const struct imports *imports, int64_t table_tag, int64_t size_tag)
{
	const ElfW(Rela) *table = dynamic_pointer(imports, table_tag);
	const ElfW(Sym) *symbols = dynamic_pointer(imports, DT_SYMTAB);
	const char *names = dynamic_pointer(imports, DT_STRTAB);
	const size_t count = dynamic_value(imports, size_tag) / sizeof *table;

	for (size_t i = 0; i < count; i++) {
		const uint32_t type = ELF64_R_TYPE(table[i].r_info);
		const ElfW(Sym) *symbol = &symbols[ELF64_R_SYM(table[i].r_info)];
		const uintptr_t address = imports->module->dlpi_addr + table[i].r_offset;
		void **entry = (void **)address;

		if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
		    symbol->st_shndx != SHN_UNDEF)
			continue;

		const struct wrapper *wrapper = find_wrapper(names + symbol->st_name);

		/* Another library's stand-in, or an old version of the function, stays. */
		if (wrapper && (*entry == wrapper->real ||
				(wrapper->is_default && type == R_X86_64_JUMP_SLOT &&
				 holds(&imports->extent, *entry))))
			hook_add(entry, wrapper->ours,
				 address >= imports->protected_begin &&
					 address < imports->protected_end);
	}
}

void got_hook(const struct dl_phdr_info *module)
{
	struct imports imports = { .module = module };

	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		const uintptr_t begin = module->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_DYNAMIC)
			imports.dynamic = (const void *)begin;
		if (segment->p_type == PT_GNU_RELRO) {
			imports.protected_begin = begin & -(uintptr_t)PAGE;
			imports.protected_end = (begin + segment->p_memsz) & -(uintptr_t)PAGE;
		}
	}
	/* This finds a library only once the loader has done relocating it. */
	if (!imports.dynamic || _dl_find_object((void *)imports.dynamic, &imports.extent) != 0 ||
	    holds(&imports.extent, wrappers))
		return;
	/* An executable's segments may be found one by one. */
	if (module->dlpi_name[0] == '\0')
		imports.extent.dlfo_map_start = (void *)module->dlpi_addr;
	patches_lock();
	if (runtime.is_attached) {
		hook_table(&imports, DT_JMPREL, DT_PLTRELSZ);
		hook_table(&imports, DT_RELA, DT_RELASZ);
	}
	patches_unlock();
}
