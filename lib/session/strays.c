#include "lib/session/strays.h"

#include "lib/attach/errands.h"
#include "lib/base/clock.h"
#include "lib/base/table.h"

#include <sys/param.h>

/* In lengths of a look, so that thousands of threads cost little of the run. */
enum { LOOKS_APART = 50, MOST_WAITING = 24 };

static pid_list find_strays(const struct processes *processes, const struct process *process,
			    size_t most_waiting)
{
	const struct coz_shared *shared = processes->segment->shared;
	const uint32_t limit = shared->thread_limit;
	AUTO_FREE pid_list threads = threads_of(process->pid);
	struct table sampled = { 0 };
	pid_list strays = { 0 };

	for (uint32_t i = 0; i < MIN(limit, COZ_MAX_THREADS); i++)
		if (shared->thread_owners[i] == process->slot + 1)
			table_set(&sampled, shared->threads[i].tid, 0, process);
	EACH (tid, &threads) {
		if (table_get(&sampled,
			      process->pid == process->own_pid ? *tid : innermost_id(*tid), 0))
			continue;
		if (process_state(*tid) == 'R' || (most_waiting && most_waiting--))
			PUSH(&strays, *tid);
	}
	table_clear(&sampled, NULL);
	return strays;
}

void strays_adopt(const struct processes *processes, const struct process *process,
		  bool with_waiting)
{
	AUTO_FREE pid_list threads =
		find_strays(processes, process, with_waiting ? MOST_WAITING : 0);

	adopt_threads(process, &threads);
}

/* A thread that starts or ends is a stray for a moment, so it takes two looks. */
static void note_strays(struct strays *strays, const pid_list *threads, uint64_t elapsed)
{
	const pid_t suspect = strays->suspect;

	strays->suspect = threads->count ? threads->items[0] : 0;
	if (!suspect || suspect != strays->suspect) {
		strays->turn += suspect || !strays->suspect;
		return;
	}

	AUTO_FREE char *name = thread_name(suspect);

	strays->example = suspect;
	strays->example_name = name_of(name);
	strays->time += elapsed * threads->count;
}

static bool is_news(struct strays *strays, const pid_list *threads)
{
	enum { ATTEMPTS = 3 };
	uint64_t digest = 0;

	EACH (tid, threads)
		digest = hash_word(digest, *tid);
	strays->attempts = digest == strays->digest ? strays->attempts + 1 : 0;
	strays->digest = digest;
	return strays->attempts < ATTEMPTS;
}

void strays_look(struct strays *strays, const struct processes *processes, uint64_t now)
{
	if (now < strays->next_look || processes->list.count == 0)
		return;

	const struct process *process = processes->list.items[strays->turn % processes->list.count];
	AUTO_FREE pid_list threads =
		process->is_load || !segment_is_mapped_by(processes->segment, process->pid) ?
			(pid_list){ 0 } :
			find_strays(processes, process, 0);

	/* Those that cannot be adopted are not troubled for ever. */
	if (process->is_attached && is_news(strays, &threads))
		adopt_threads(process, &threads);
	note_strays(strays, &threads, now - strays->looked);
	strays->looked = now;
	strays->next_look = now + LOOKS_APART * (clock_now() - now);
}
