#include "lib/attach/bare_file.h"

#include "lib/base/system.h"
#include "lib/linux/proc.h"
#include "lib/symbols/internal.h"

#include <gelf.h>
#include <sys/auxv.h>
#include <sys/param.h>

static uint64_t exported(struct module *module, const char *name)
{
	GElf_Shdr header;
	Elf_Data *data = elf_getdata(find_section(module->elf, SHT_DYNSYM, &header), NULL);
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++)
		if (strcmp(elf_strptr(module->elf, header.sh_link, symbol.st_name) ?: "", name) ==
		    0)
			return symbol.st_value;
	return 0;
}

struct error *bare_file_read(struct bare_file *file)
{
	AUTO(module_close_at) struct module *module = NULL;
	AUTO_FREE char *path = NULL;
	GElf_Phdr segment;

	TRY(find_own_library(COZ_BARE_FILE, &path));
	TRY(module_open(path, &module));
	*file = (struct bare_file){ .orders = exported(module, COZ_BARE_ORDERS),
				    .entry = exported(module, COZ_BARE_ENTRY),
				    .attach = exported(module, COZ_BARE_ATTACH),
				    .detour = exported(module, COZ_BARE_DETOUR),
				    .detour_end = exported(module, COZ_BARE_DETOUR_END),
				    .adopt = exported(module, COZ_ADOPT_FUNCTION),
				    .release = exported(module, COZ_RELEASE_FUNCTION) };
	for (size_t i = 0; i < module_segment_count(module); i++) {
		if (!module_segment(module, i, &segment))
			continue;
		file->size = roundup(segment.p_vaddr + segment.p_memsz, getpagesize());
		file->stored = segment.p_vaddr + segment.p_filesz;
		file->code_size = segment.p_vaddr / getpagesize() * getpagesize();
	}
	if (!file->orders || !file->entry || !file->code_size)
		return error_advise(error_new("%s is damaged", path), "Install coz again.");
	file->bytes = allocate(file->stored, 1);
	for (size_t i = 0; i < module_segment_count(module); i++) {
		const uint8_t *bytes = module_segment(module, i, &segment);

		if (bytes && segment.p_vaddr + segment.p_filesz <= file->stored)
			memcpy(file->bytes + segment.p_vaddr, bytes, segment.p_filesz);
	}
	return NULL;
}

void bare_file_clear(struct bare_file *file)
{
	free(file->bytes);
}

/* Its start has the build id. The kernel may have joined its code to a mapping below. */
uint64_t bare_file_find(const struct bare_file *file, const mapping_list *maps, int memory)
{
	uint8_t start[1024];

	EACH (mapping, maps) {
		const uint64_t base = mapping->span.end - file->code_size;

		if (mapping->is_code && !*mapping->path && base >= mapping->span.begin &&
		    pread(memory, start, sizeof start, (off_t)base) == sizeof start &&
		    memcmp(start, file->bytes, sizeof start) == 0)
			return base;
	}
	return 0;
}

struct coz_bare_orders bare_orders(const struct segment *segment, pid_t pid, enum coz_host host)
{
	struct coz_bare_orders orders = { .executable = process_entry_point(pid),
					  .page_size = getpagesize(),
					  .capabilities = { getauxval(AT_HWCAP),
							    getauxval(AT_HWCAP2) },
					  .signal_frame_size = sysconf(_SC_MINSIGSTKSZ),
					  .host = MAX(host, COZ_HOST_BARE),
					  .is_attached = true };

	memcpy(orders.ticket, segment->ticket, sizeof segment->ticket);
	return orders;
}
