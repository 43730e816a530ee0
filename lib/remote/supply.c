#include "lib/remote/supply.h"

#include "lib/link/protocol.h"
#include "lib/symbols/supplied.h"

#include <fcntl.h>
#include <sys/param.h>

enum { PART = 1 << 20, MOST_SOURCES = 20000, MOST_SAVED = 256 << 20 };

void supply_debug_info(struct link *link, const struct message *request)
{
	AUTO_FREE char *part = allocate(PART, 1);
	char *text = request->data;
	struct record record;
	const char *path = next_record(&text, &record) ?
				   find_to_supply(record_text(&record, "path") ?: "",
						  record_text(&record, "build-id") ?: "") :
				   NULL;
	AUTO_CLOSE const int file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	const ssize_t size =
		path ? pread(file, part, PART, (off_t)record_count(&record, "offset", OPTIONAL)) :
		       0;

	error_free(record.error);
	link_send(link, (struct message){ request->node, MESSAGE_DEBUG_INFO, part, MAX(size, 0) });
}

/* No text is kept, since the node chooses the files. */
static bool lacks(struct supply *supply, const char *path, uint64_t digest)
{
	AUTO(sources_clear) struct sources sources = { 0 };

	if (table_get(&supply->seen, KEY(path), digest) || supply->seen.count == MOST_SOURCES)
		return false;
	table_set(&supply->seen, KEY(path), digest, path);
	return sources_file(&sources, path)->digest != digest &&
	       !sources_use_copy(&sources, path, digest);
}

void supply_look_for_sources(struct supply *supply, struct link *link,
			     const struct message *records)
{
	for (const char *at = records->data; (at = strstr(at, "\tabout=source\t")); at++) {
		AUTO_FREE char *line = must_exist(strndup(at, strcspn(at, "\n")));
		char *text = line;
		struct record record;
		const char *path =
			next_record(&text, &record) ? record_name(&record, "path", REQUIRED) : NULL;

		if (path && lacks(supply, path, record_count(&record, "digest", REQUIRED))) {
			table_set(&supply->wanted, KEY(path), 0, path);
			link_say(link, records->node, MESSAGE_SOURCE, path);
		}
		error_free(record.error);
		at += strcspn(at, "\n") - 1;
	}
}

void supply_take_source(struct supply *supply, const struct message *message)
{
	const size_t head = strlen(message->data) + 1;

	if (head <= message->size && table_get(&supply->wanted, KEY(name_of(message->data)), 0) &&
	    (supply->saved += MAX(message->size, MOST_SAVED / MOST_SOURCES)) < MOST_SAVED)
		sources_save_copy(message->data, message->data + head, message->size - head);
}

void supply_clear(struct supply *supply)
{
	table_clear(&supply->seen, NULL);
	table_clear(&supply->wanted, NULL);
}
