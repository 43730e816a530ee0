#include "runtime/exec.h"

#include "runtime/signal/memory.h"
#include "runtime/slot.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum need { NO_SUCH_FILE, NOT_TO_BE_TRACED, LOADS_LIBRARY, NEEDS_BARE };

static bool read_at(long file, void *to, size_t size, uint64_t offset)
{
	return SYSCALL(pread64, file, to, size, offset) == (long)size;
}

/* It reads little at a time: musl spawns on a stack of 5 KB. */
static bool has_text(long file, uint64_t offset, size_t size, const char *wanted)
{
	enum { PIECE = 128, MOST = 4096 };
	const size_t length = strlen(wanted);
	char piece[PIECE];

	size = smaller(size, MOST);
	for (size_t at = 0; at + length <= size; at += PIECE - length) {
		const size_t count = smaller(size - at, PIECE);

		if (!read_at(file, piece, count, offset + at))
			return false;
		for (size_t i = 0; i + length <= count; i++)
			if (memcmp(piece + i, wanted, length) == 0)
				return true;
	}
	return false;
}

static enum need need_of_elf(long file, const ElfW(Ehdr) * header)
{
	ElfW(Phdr) segment = { 0 };
	ElfW(Shdr) names = { 0 };
	struct stat status = { 0 };

	/* A tracer would cost it its privileges, or wait in vain for an exec that fails. */
	if (header->e_machine != COZ_MACHINE || SYSCALL(fstat, file, &status) != 0 ||
	    (status.st_mode & (S_ISUID | S_ISGID)) ||
	    !(status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)))
		return NOT_TO_BE_TRACED;
	for (int i = 0; i < header->e_phnum && segment.p_type != PT_INTERP; i++)
		read_at(file, &segment, sizeof segment, header->e_phoff + i * sizeof segment);
	read_at(file, &names, sizeof names, header->e_shoff + header->e_shstrndx * sizeof names);
	return segment.p_type == PT_INTERP &&
			       has_text(file, segment.p_offset, segment.p_filesz, "/ld-linux") &&
			       !has_text(file, names.sh_offset, names.sh_size, ".go.buildinfo") ?
		       LOADS_LIBRARY :
		       NEEDS_BARE;
}

static enum need need_of(const char *path, bool has_preload, bool may_be_script)
{
	const long file =
		PATH_SYSCALL(open, openat, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	union {
		ElfW(Ehdr) header;
		char line[256];
	} start = { .line = "" };
	enum need need = file == -ENOENT ? NO_SUCH_FILE : NOT_TO_BE_TRACED;

	if (file < 0)
		return need;
	SYSCALL(pread64, file, start.line, sizeof start.line - 1, 0);
	if (memcmp(start.line, ELFMAG, SELFMAG) == 0)
		need = need_of_elf(file, &start.header);
	need = need == LOADS_LIBRARY && !has_preload ? NEEDS_BARE : need;
	if (need == NEEDS_BARE && SYSCALL(fgetxattr, file, "security.capability", 0, 0) > 0)
		need = NOT_TO_BE_TRACED;
	SYSCALL(close, file);
	if (!may_be_script || memcmp(start.line, "#!", 2) != 0)
		return need;

	char *interpreter = start.line + 2, *end;

	while (*interpreter == ' ' || *interpreter == '\t')
		interpreter++;
	for (end = interpreter; !strchr(" \t\n", *end);)
		end++;
	*end = '\0';
	return need_of(interpreter, has_preload, false);
}

/* The value of the variable whose entry starts so, or "". */
static const char *variable(char *const *environment, const char *start)
{
	struct memory_reader memory = { 0 };
	uint64_t entry;

	for (; memory_read_word(&memory, (uintptr_t)environment, &entry) && entry; environment++)
		if (strncmp(*environment, start, strlen(start)) == 0)
			return *environment + strlen(start);
	return "";
}

static void await_tracer(uint32_t request)
{
	const struct timespec interval = timespec_of(MILLISECONDS(20));
	_Atomic uint32_t *slot = &runtime.shared->exec_request;
	uint32_t seen = 0;

	for (; !atomic_compare_exchange_strong(slot, &seen, request); seen = 0) {
		if (!controller_is_awake())
			return;
		SYSCALL(futex, slot, FUTEX_WAIT, seen, &interval);
	}
	controller_ring();
	while (*slot == request && controller_is_awake())
		SYSCALL(futex, slot, FUTEX_WAIT, request, &interval);
	atomic_compare_exchange_strong(slot, &request, 0);
}

bool exec_foresee(const char *path, char *const *environment, bool spawns)
{
	if (!runtime.signals || runtime.is_attached || runtime.may_not_read_files ||
	    !controller_lives() || !*variable(environment, COZ_SESSION_VARIABLE "="))
		return false;

	/* Under the bare runtime, the variable may have had to be emptied. */
	const enum need need =
		need_of(path, !HOST_IS_BARE || *variable(environment, "LD_PRELOAD="), true);

	if (need == NEEDS_BARE)
		await_tracer((uint32_t)SYSCALL(gettid, 0) |
			     (runtime.is_load ? COZ_EXEC_OF_LOAD : 0) |
			     (spawns ? COZ_EXEC_IN_CHILD : 0));
	return need != NO_SUCH_FILE;
}
