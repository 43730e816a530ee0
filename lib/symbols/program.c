#include "lib/symbols/program.h"

#include "lib/base/memory.h"
#include "lib/base/text.h"
#include "lib/linux/proc.h"
#include "lib/symbols/downloads.h"
#include "lib/symbols/go.h"
#include "lib/symbols/internal.h"
#include "runtime/abi.h"

#include <fcntl.h>
#include <gelf.h>
#include <stdbool.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>

/* "" if it has none. */
static const char *interpreter_of(Elf *elf)
{
	size_t size = 0;
	const char *file = elf_rawfile(elf, &size);
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_INTERP && segment.p_offset < size)
			return name_in_untrusted(file, size, segment.p_offset);
	return "";
}

/* A static PIE has the same type, but says what it is. */
static bool is_library(Elf *elf, const GElf_Ehdr *header)
{
	Elf_Data *data = elf_getdata(find_section(elf, SHT_DYNAMIC, &(GElf_Shdr){ 0 }), NULL);
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == DT_FLAGS_1 && (entry.d_un.d_val & DF_1_PIE))
			return false;
	return header->e_type == ET_DYN;
}

static struct error *check_go(const char *path, const char *label)
{
	AUTO(module_close_at) struct module *module = NULL;

	error_free(module_open(path, &module));
	return module && module_is_go(module) ? go_check(module, label) : NULL;
}

static struct error *check_elf(const char *path, Elf *elf)
{
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return NULL;
	if (gelf_getclass(elf) != ELFCLASS64)
		return error_advise(error_new("%s is a 32-bit program", path),
				    "Build it for " COZ_ARCHITECTURE ".");
	if (header.e_machine != COZ_MACHINE)
		return error_advise(error_new("%s is for another architecture", path),
				    "This coz is for " COZ_ARCHITECTURE
				    ". Run the program on its own machine, with the coz there.");
	if (!*interpreter_of(elf) && is_library(elf, &header))
		return error_advise(error_new("%s is a shared library", path),
				    "Name the program that loads it.");
	if (!*interpreter_of(elf) && header.e_shnum == 0)
		return error_advise(
			error_new(
				"%s is static and has no section headers, so its code cannot be told from its data",
				path),
			"If it is packed, unpack it: upx -d. Plain `strip` does no harm.");
	return NULL;
}

/* The loader ignores LD_PRELOAD in a program that gains privileges. */
static struct error *check_privileges(const char *path)
{
	struct statvfs mount;
	struct stat status;

	if (stat(path, &status) != 0 || (statvfs(path, &mount) == 0 && (mount.f_flag & ST_NOSUID)))
		return NULL;
	if (((status.st_mode & S_ISUID) && status.st_uid != getuid()) ||
	    ((status.st_mode & S_ISGID) && status.st_gid != getgid()))
		return error_advise(
			error_new("%s is set-uid or set-gid", path),
			"Profile a copy without that bit, or run coz as the file's owner.");
	if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
		return error_advise(error_new("%s has file capabilities", path),
				    "Profile a copy without them, or run coz as root.");
	return NULL;
}

struct error *program_check(const char *path)
{
	AUTO_CLOSE const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
	const bool is_elf = elf && elf_kind(elf) == ELF_K_ELF;
	struct error *error = is_elf ? check_elf(path, elf) ?: check_go(path, path) : NULL;

	elf_end(elf);
	return error ?: is_elf || file < 0 ? check_privileges(path) : NULL;
}

struct error *program_check_process(int pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/exe", living_thread(pid)),
		       *label = text_format("process %d", pid);
	AUTO_CLOSE const int file = open(path, O_RDONLY | O_CLOEXEC);

	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
	struct error *error = elf ? check_elf(label, elf) ?: check_go(path, label) : NULL;

	elf_end(elf);
	return error;
}

/* runtime/exec.c judges likewise. */
static enum coz_host host_of_file(const char *path, bool may_be_script)
{
	AUTO_CLOSE const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char line[256] = "", *rest;
	GElf_Shdr header;

	if (may_be_script && read(file, line, sizeof line - 1) > 0 && starts_with(line, "#!"))
		return host_of_file(strtok_r(line + 2, " \t\n", &rest) ?: "", false);
	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
	const enum coz_host host = !elf || elf_kind(elf) != ELF_K_ELF ? COZ_HOST_GLIBC :
				   find_section_ending(elf, ".go.buildinfo", &header) ?
									COZ_HOST_GO :
				   strstr(interpreter_of(elf), "/ld-linux") ? COZ_HOST_GLIBC :
									      COZ_HOST_BARE;

	elf_end(elf);
	return host;
}

enum coz_host program_host(const char *path)
{
	return host_of_file(path, true);
}

enum coz_host program_host_of(int pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/exe", living_thread(pid));

	return host_of_file(path, false);
}

struct error *program_check_debug_info(struct module *module)
{
	TRY(module_debug_trouble(module));
	if (module_has_debug_info(module))
		return NULL;
	if (module_awaits_download(module))
		return error_advise(
			error_new(
				"the debug info of %s is still being fetched, so it is profiled by function",
				module_path(module)),
			"Run it again later, for lines.");
	return error_advise(
		error_new("%s has no debug info, so it is profiled by function%s",
			  module_path(module),
			  module_has_symbols(module) ? "" : ", most of them named by address"),
		DEBUG_INFO_REMEDY);
}
