#include "runtime/maps.h"

#include <fcntl.h>
#include <sys/mman.h>

bool maps_open(struct maps *maps)
{
	*maps = (struct maps){ .file = PATH_SYSCALL(open, openat, "/proc/self/maps",
						    O_RDONLY | O_CLOEXEC) };
	return maps->file >= 0;
}

/* Past the end it gives line breaks. */
static char take(struct maps *maps)
{
	if (maps->at >= maps->size) {
		maps->size = SYSCALL(read, maps->file, maps->bytes, sizeof maps->bytes);
		maps->at = 0;
	}
	return maps->size > 0 ? maps->bytes[maps->at++] : '\n';
}

/* With the character after it. */
static uint64_t take_number(struct maps *maps)
{
	uint64_t number = 0;

	for (char digit; (digit = take(maps)) >= '0' && digit != ':';)
		number = 16 * number + (digit <= '9' ? digit - '0' : digit - 'a' + 10);
	return number;
}

bool maps_next(struct maps *maps, struct mapping *mapping, char *path, size_t room)
{
	static const int protections[] = { PROT_READ, PROT_WRITE, PROT_EXEC, 0, 0 };
	size_t size = 0;

	mapping->begin = take_number(maps);
	mapping->end = take_number(maps);
	mapping->protection = 0;
	for (size_t i = 0; i < sizeof protections / sizeof *protections; i++)
		mapping->protection |= take(maps) == '-' ? 0 : protections[i];
	mapping->offset = take_number(maps);
	for (int device_and_inode = 3; device_and_inode--;)
		take_number(maps);
	for (char next; (next = take(maps)) != '\n';)
		if (size + 1 < room && (size || next != ' '))
			path[size++] = next;
	if (room)
		path[size] = '\0';
	return mapping->end;
}

void maps_close(const struct maps *maps)
{
	SYSCALL(close, maps->file);
}
