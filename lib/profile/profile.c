#include "lib/profile/profile.h"

#include "lib/base/text.h"

#include <limits.h>

/* Gives the entry of `list` under a key, adding it from the initialisers if it is new. */
#define FIND_OR_ADD(index, first, second, list, ...)                                 \
	({                                                                           \
		__typeof__(*(list)->items) entry_ = table_get(index, first, second); \
		if (!entry_) {                                                       \
			entry_ = allocate(1, sizeof *entry_);                        \
			*entry_ = (__typeof__(*entry_)){ __VA_ARGS__ };              \
			table_put(index, first, second, entry_);                     \
			PUSH(list, entry_);                                          \
		}                                                                    \
		entry_;                                                              \
	})

struct run *profile_run(struct profile *profile, const char *id)
{
	const uint32_t index = profile->runs.count;

	return FIND_OR_ADD(&profile->run_index, KEY(id), id ? 0 : index, &profile->runs, .id = id,
			   .index = index);
}

struct subject *profile_subject(struct profile *profile, const char *location, const char *function,
				enum subject_kind kind)
{
	struct subject *subject =
		FIND_OR_ADD(&profile->subject_index, KEY(location),
			    kind == SUBJECT_FUNCTION ? ~KEY(function) : 0, &profile->subjects,
			    .location = location, .kind = kind, .index = profile->subjects.count);

	subject->code = kind <= SUBJECT_FUNCTION ? subject : NULL;
	if (!subject->file)
		subject->file = location_file(location, &subject->line);
	if (function)
		subject->function = function;
	return subject;
}

const struct subject *profile_path(struct profile *profile, const struct subject *code,
				   const struct thread_kind *thread)
{
	struct subject *path = FIND_OR_ADD(&profile->subject_index, KEY(code), KEY(thread),
					   &profile->subjects, .index = profile->subjects.count);
	const uint32_t index = path->index;

	*path = subject_path(code, thread, NULL);
	path->index = index;
	return path;
}

static int compare_members(const void *a, const void *b)
{
	const struct subject *first = *(const struct subject *const *)a;
	const struct subject *second = *(const struct subject *const *)b;

	return strcmp(first->file, second->file)	?:
		       ORDER(first->line, second->line) ?:
							  ORDER(first->index, second->index);
}

const struct subject *profile_set(struct profile *profile, const subject_list *members)
{
	struct subject like = { SUBJECT_SET, .index = profile->subjects.count };
	struct text text = { 0 };
	uint64_t key = 0;

	EACH (member, members)
		if (!subject_has_member(&like, *member))
			PUSH(&like.members, *member);
	SORT(&like.members, compare_members);
	EACH (member, &like.members) {
		fprintf(text_stream(&text), "%s%s", key ? " + " : "", (*member)->location);
		key = hash_word(key, KEY(*member)) | 1;
	}

	AUTO_FREE char *location = text_finish(&text);
	const struct subject *known = like.members.count == 1 ?
					      members->items[0] :
					      table_get(&profile->subject_index, 0, key);

	if (known) {
		CLEAR(&like.members);
		return known;
	}
	like.location = like.file = name_of(location);

	struct subject *set = *PUSH(&profile->subjects, NEW(struct subject));

	*set = like;
	table_put(&profile->subject_index, 0, key, set);
	return set;
}

/* Coz's viewer takes any location, so a subject without code gets one that describes it. */
static struct subject *add_whole(struct profile *profile, const struct thread_kind *thread,
				 const struct stage *stage)
{
	const enum subject_kind kind = stage ? SUBJECT_STAGE : SUBJECT_THREAD;
	AUTO_FREE char *text =
		text_format("%s:%s/%s", subject_kind_name(kind), thread->service ?: thread->program,
			    thread->name ?: thread->entry);

	return FIND_OR_ADD(&profile->subject_index, KEY(thread), KEY(stage), &profile->subjects,
			   kind, .location = name_of(text), .file = name_of(text), .thread = thread,
			   .stage = stage, .index = profile->subjects.count);
}

const struct thread_kind *profile_thread(struct profile *profile, struct thread_kind like)
{
	struct thread_kind *thread = FIND_OR_ADD(
		&profile->thread_index,
		hash_word(hash_pair(KEY(like.service), KEY(like.program)), like.is_load),
		hash_pair(KEY(like.entry), KEY(like.name)), &profile->threads, like.program,
		like.entry, like.name, like.is_load, like.is_pool, like.service, like.is_goroutine,
		.index = profile->threads.count);

	thread->subject = add_whole(profile, thread, NULL);
	return thread;
}

const struct stage *profile_stage(struct profile *profile, struct stage like)
{
	struct stage *stage = FIND_OR_ADD(
		&profile->stage_index, hash_pair(KEY(like.thread), like.activity),
		hash_pair(KEY(like.step), KEY(like.waker)), &profile->stages, like.thread,
		like.activity, like.step, like.place, like.waker, .index = profile->stages.count);

	stage->subject = add_whole(profile, stage->thread, stage);
	return stage;
}

struct point *profile_point(struct profile *profile, const char *name, enum point_kind kind)
{
	return FIND_OR_ADD(&profile->point_index, KEY(name), kind, &profile->points, .name = name,
			   .kind = kind, .index = profile->points.count);
}

struct run_usage *profile_usage(struct profile *profile, struct run *run,
				const struct subject *subject)
{
	return FIND_OR_ADD(&profile->usage_index, run->index, subject->index, &run->usages,
			   .subject = subject->index);
}

struct run_visits *profile_visits(struct profile *profile, struct run *run,
				  const struct point *point)
{
	return FIND_OR_ADD(&profile->visits_index, run->index, point->index, &run->visits,
			   .point = point->index);
}

struct run_stack *profile_stack(struct profile *profile, struct run *run, const char *frames,
				const char *module)
{
	return FIND_OR_ADD(&profile->stack_index, hash_pair(KEY(module), run->index), KEY(frames),
			   &run->stacks, .frames = frames, .module = module);
}

struct run_address *profile_address(struct profile *profile, struct run *run, const char *module,
				    uint64_t address)
{
	return FIND_OR_ADD(&profile->address_index, hash_pair(KEY(module), run->index), address,
			   &run->addresses, .module = module, .address = address);
}

void profile_clear(struct profile *profile)
{
	struct table *const indexes[] = {
		&profile->run_index,	 &profile->subject_index, &profile->point_index,
		&profile->usage_index,	 &profile->visits_index,  &profile->stack_index,
		&profile->address_index, &profile->thread_index,  &profile->stage_index,
	};

	EACH (run, &profile->runs) {
		CLEAR(&(*run)->modules);
		CLEAR(&(*run)->binaries);
		CLEAR(&(*run)->sources);
		CLEAR(&(*run)->services);
		CLEAR(&(*run)->warnings);
		CLEAR(&(*run)->probes);
		CLEAR(&(*run)->checks);
		focus_clear(&(*run)->focus);
		CLEAR(&(*run)->assumptions);
		run_samples_clear(&(*run)->sampled);
		CLEAR(&(*run)->slices.list);
		CLEAR(&(*run)->slices.threads);
		CLEAR(&(*run)->slices.points);
		CLEAR(&(*run)->usages);
		CLEAR(&(*run)->visits);
		CLEAR(&(*run)->stacks);
		CLEAR(&(*run)->addresses);
	}
	EACH (subject, &profile->subjects)
		CLEAR(&(*subject)->members);
	for (size_t i = 0; i < COUNT_OF(indexes); i++)
		table_clear(indexes[i], free);
	CLEAR(&profile->runs);
	CLEAR(&profile->subjects);
	CLEAR(&profile->threads);
	CLEAR(&profile->stages);
	CLEAR(&profile->points);
	CLEAR(&profile->experiments);
	CLEAR(&profile->measurements);
	CLEAR(&profile->bins);
	profile->torn_lines = profile->wrapped_experiments = 0;
}

struct run_service *run_service(const struct run *run, const char *name)
{
	EACH (service, &run->services)
		if (service->name == name)
			return service;
	return NULL;
}

const char *point_kind_name(enum point_kind kind)
{
	return kind == POINT_LATENCY ? "latency" : "throughput";
}

const char *binary_kind_name(enum binary_kind kind)
{
	static const char *const names[] = { "program", "library", "classes", "system" };

	return names[kind];
}

const char *location_of(const char *file, int line)
{
	AUTO_FREE char *location = file ? text_format("%s:%d", file, line) : NULL;

	return location ? name_of(location) : NULL;
}

const char *location_file(const char *location, int *line)
{
	const char *colon = strrchr(location, ':');
	char *end = NULL;
	const long number = colon ? strtol(colon + 1, &end, 10) : 0;

	*line = number > 0 && number <= INT_MAX && !*end ? (int)number : 0;
	return *line ? name_of_part(location, colon - location) : name_of(location);
}
