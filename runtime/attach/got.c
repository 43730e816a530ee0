#include "runtime/attach/got.h"

#include "runtime/glibc/real.h"
#include "runtime/signal/hooks.h"

#include <dlfcn.h>
#include <string.h>

enum { MOST_WRAPPERS = 256 };

static struct wrapper {
	const char *name;
	void *ours, *real;
	bool is_default;   /* an entry that is not resolved yet would lead to `real`, */
	bool has_old_form; /* unless it asks for that */
} wrappers[MOST_WRAPPERS];
static size_t wrapper_count;

struct imports {
	const struct dl_phdr_info *module;
	const struct module_extent *extent;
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
					  real_dlsym()(RTLD_DEFAULT, name) == real,
					  real_newer_version(name) };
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

static bool holds(const struct module_extent *extent, const void *address)
{
	return (uintptr_t)address - extent->begin < extent->end - extent->begin;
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

/* As it does if it names no version. */
static bool wants_first_version(const struct imports *imports, size_t symbol)
{
	const ElfW(Half) *versions = dynamic_pointer(imports, DT_VERSYM);
	const char *names = dynamic_pointer(imports, DT_STRTAB);
	const char *file = dynamic_pointer(imports, DT_VERNEED);

	for (uint64_t left = dynamic_value(imports, DT_VERNEEDNUM); left--;) {
		const ElfW(Verneed) *needed = (const void *)file;
		const char *at = file + needed->vn_aux;

		for (int i = 0; i < needed->vn_cnt; i++) {
			const ElfW(Vernaux) *version = (const void *)at;

			if (version->vna_other == versions[symbol])
				return strcmp(names + version->vna_name, ARCH_FIRST_GLIBC) == 0;
			at += version->vna_next;
		}
		file += needed->vn_next;
	}
	return true;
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

		if ((type != COZ_CALL_RELOCATION && type != COZ_DATA_RELOCATION) ||
		    symbol->st_shndx != SHN_UNDEF)
			continue;

		const struct wrapper *wrapper = find_wrapper(names + symbol->st_name);

		/* Another library's stand-in, or an old version of the function, stays. */
		if (wrapper &&
		    (*entry == wrapper->real ||
		     (wrapper->is_default && type == COZ_CALL_RELOCATION &&
		      holds(imports->extent, *entry) &&
		      !(wrapper->has_old_form && wants_first_version(imports, symbol - symbols)))))
			hook_add(entry, wrapper->ours,
				 address >= imports->protected_begin &&
					 address < imports->protected_end);
	}
}

void got_hook(const struct dl_phdr_info *module, const struct module_extent *extent)
{
	struct imports imports = { module, .extent = extent };

	for (int i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		const uintptr_t begin = module->dlpi_addr + segment->p_vaddr;

		if (segment->p_type == PT_DYNAMIC)
			imports.dynamic = (const void *)begin;
		if (segment->p_type == PT_GNU_RELRO) {
			imports.protected_begin = page_start(begin);
			imports.protected_end = page_start(begin + segment->p_memsz);
		}
	}
	if (!imports.dynamic || holds(extent, wrappers))
		return;
	hook_table(&imports, DT_JMPREL, DT_PLTRELSZ);
	hook_table(&imports, DT_RELA, DT_RELASZ);
	hooks_protect();
}
