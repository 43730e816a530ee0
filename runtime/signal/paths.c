#include "runtime/signal/paths.h"

#include <errno.h>
#include <string.h>

static char *reserve(size_t size)
{
	struct coz_shared *shared = runtime.shared;

	if (LOAD(shared->paths_used) >= COZ_PATH_BYTES)
		return NULL;

	const size_t at = 1 + (size_t)atomic_fetch_add(&shared->paths_used, size);

	return at + size <= COZ_PATH_BYTES ? shared->paths + at : NULL;
}

uint32_t path_publish(const char *path)
{
	const size_t size = strnlen(path, COZ_MAX_PATH - 1);
	const bool is_relative = path[0] != '/' && strchr(path, '/');

	/* The folder goes straight there, as a stack may have no room for it. */
	for (size_t room = is_relative ? 128 : 0;; room *= 4) {
		char *text = reserve(room + size + 1);
		const long folder = text && is_relative ? SYSCALL(getcwd, text, room) : 0;

		if (!text)
			return 0;
		if (folder == -ERANGE)
			continue;
		if (folder > 0)
			text[folder - 1] = '/';
		memcpy(text + (folder > 0 ? folder : 0), path, size);
		return text - runtime.shared->paths;
	}
}

struct coz_program *path_of_program(const char *path)
{
	const uint64_t key = 1 | hash_bytes(1, path, strnlen(path, COZ_MAX_PATH));
	struct coz_shared *shared = runtime.shared;

	for (uint32_t probe = 0; shared && probe < COZ_MAX_PROGRAMS; probe++) {
		struct coz_program *program =
			&shared->programs[(key / 2 + probe) % COZ_MAX_PROGRAMS];
		uint64_t seen = 0;

		if (atomic_compare_exchange_strong(&program->key, &seen, key))
			program->path = path_publish(path);
		if (seen == 0 || seen == key)
			return program;
	}
	return NULL;
}
