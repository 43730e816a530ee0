/* The little of libc that the engine calls. */
#include "runtime/bare/bare.h"

#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>

static int (*vdso_getcpu)(unsigned *core, unsigned *node, void *unused);

/* Its one hash table tells how many symbols it has. */
static void *find_in_vdso(const struct module_extent *vdso, const char *name)
{
	const ElfW(Ehdr) *header = (const void *)vdso->begin;
	const ElfW(Phdr) *segments = (const void *)(vdso->begin + header->e_phoff);
	uintptr_t tables[DT_SYMTAB + 1] = { 0 };

	for (const ElfW(Phdr) *each = segments; each < segments + header->e_phnum; each++)
		for (const ElfW(Dyn) *entry = (const void *)(vdso->bias + each->p_vaddr);
		     each->p_type == PT_DYNAMIC && entry->d_tag != DT_NULL; entry++)
			if (entry->d_tag <= DT_SYMTAB)
				tables[entry->d_tag] = vdso->bias + entry->d_un.d_ptr;

	const ElfW(Sym) *symbols = (const void *)tables[DT_SYMTAB];
	const uint32_t count = tables[DT_HASH] ? ((const uint32_t *)tables[DT_HASH])[1] : 0;

	for (uint32_t i = 0; i < count; i++)
		if (strcmp((const char *)tables[DT_STRTAB] + symbols[i].st_name, name) == 0)
			return (void *)(vdso->bias + symbols[i].st_value);
	return NULL;
}

void libc_use_vdso(const struct module_extent *vdso)
{
	static const char *const clock[] = { ARCH_VDSO_CLOCK };

	if (is_go() && !ARCH_GO_SHARES_VDSO)
		return;
	wall_time_use(find_in_vdso(vdso, clock[0]));
	vdso_getcpu = find_in_vdso(vdso, "__vdso_getcpu");
}

int sched_getcpu(void)
{
	unsigned core = 0;

	if (vdso_getcpu)
		vdso_getcpu(&core, NULL, NULL);
	else
		SYSCALL(getcpu, &core);
	return (int)core;
}

int getpagesize(void)
{
	return (int)coz_bare_orders.page_size;
}

unsigned long getauxval(unsigned long type)
{
	return coz_bare_orders.capabilities[type == AT_HWCAP2];
}

/* Nothing here changes it. */
int *__errno_location(void)
{
	static int unused;

	return &unused;
}

int sigaddset(sigset_t *set, int number)
{
	set->__val[0] |= SIGNAL_BIT(number);
	return 0;
}

int sigorset(sigset_t *out, const sigset_t *left, const sigset_t *right)
{
	out->__val[0] = left->__val[0] | right->__val[0];
	return 0;
}

void *memmove(void *to, const void *from, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		const size_t at = to < from ? i : size - 1 - i;

		((char *)to)[at] = ((const char *)from)[at];
	}
	return to;
}

void *memcpy(void *to, const void *from, size_t size)
{
	return memmove(to, from, size);
}

void *memset(void *to, int byte, size_t size)
{
	while (size--)
		((char *)to)[size] = (char)byte;
	return to;
}

int memcmp(const void *left, const void *right, size_t size)
{
	for (const uint8_t *a = left, *b = right; size--; a++, b++)
		if (*a != *b)
			return *a - *b;
	return 0;
}

size_t strnlen(const char *text, size_t most)
{
	size_t size = 0;

	while (size < most && text[size])
		size++;
	return size;
}

size_t strlen(const char *text)
{
	return strnlen(text, SIZE_MAX / 2);
}

int strncmp(const char *left, const char *right, size_t most)
{
	return memcmp(left, right, smaller(strnlen(left, most) + 1, most));
}

int strcmp(const char *left, const char *right)
{
	return memcmp(left, right, strlen(left) + 1);
}

char *strchr(const char *text, int wanted)
{
	for (; *text != (char)wanted; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}

char *strstr(const char *text, const char *wanted)
{
	for (; strncmp(text, wanted, strlen(wanted)) != 0; text++)
		if (!*text)
			return NULL;
	return (char *)text;
}
