#include "runtime/glibc/modules.h"

#include "runtime/signal/state.h"

#include <dlfcn.h>

THREAD_LOCAL struct thread *this_thread;
THREAD_LOCAL struct haste haste;
THREAD_LOCAL uint64_t lane_offset;

/* The kernel maps the executable and the loader. If it leaves gaps between their segments,
 * _dl_find_object() gives the bounds of one segment alone. */
static struct module_extent gapped[2];

bool module_find(uintptr_t address, struct module_extent *extent)
{
	struct dl_find_object found;

	if (_dl_find_object((void *)address, &found) != 0)
		return false;
	*extent = (struct module_extent){ (uintptr_t)found.dlfo_map_start,
					  (uintptr_t)found.dlfo_map_end,
					  found.dlfo_link_map->l_addr, found.dlfo_link_map->l_name,
					  .frames.header = found.dlfo_eh_frame };
	for (size_t i = 0; i < sizeof gapped / sizeof *gapped; i++)
		if (gapped[i].name == extent->name)
			*extent = gapped[i];
	return true;
}

bool module_survey(const struct dl_phdr_info *module, struct module_extent *extent)
{
	uintptr_t begin = UINTPTR_MAX, end = 0;

	for (const ElfW(Phdr) *segment = module->dlpi_phdr;
	     segment < module->dlpi_phdr + module->dlpi_phnum; segment++) {
		if (segment->p_type == PT_LOAD) {
			begin = smaller(begin, module->dlpi_addr + segment->p_vaddr);
			end = larger(end, module->dlpi_addr + segment->p_vaddr + segment->p_memsz);
		}
	}
	if (!module_find(begin, extent))
		return false;
	if (extent->end < end) {
		extent->begin = begin & -(uintptr_t)SMALLEST_PAGE;
		extent->end = end;
		gapped[module->dlpi_name[0] != '\0'] = *extent;
	}
	return true;
}
