#include "runtime/jvm/compiled.h"

#include "runtime/jvm/loops.h"
#include "runtime/jvm/methods.h"

#include <jvmticmlr.h>
#include <stdlib.h>

enum { BUCKETS = 1 << 15, MOST_COMPILE_IDS = 1 << 22 };

static _Atomic(struct compiled *) buckets[BUCKETS];
static _Atomic uint32_t readers;
static _Atomic uint64_t epoch;
static __thread bool is_catching_up;

/* These are under the lock. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct compiled *retired;
/* A bit for each compilation that had fine lines, which a later attach then need not redo. */
static uint8_t fine_ids[MOST_COMPILE_IDS / 8];

void compiled_begin_reading(void)
{
	readers++;
}

void compiled_end_reading(void)
{
	readers--;
}

uint64_t compiled_epoch(void)
{
	return hash_mix(epoch, agent.host->session);
}

static _Atomic(struct compiled *) *link_to(uintptr_t code)
{
	_Atomic(struct compiled *) *link = &buckets[hash_mix(0, code) % BUCKETS];

	for (struct compiled *compiled; (compiled = *link) && compiled->code != code;)
		link = &compiled->next;
	return link;
}

/* The JVM tells of changes a little late, so other code may lie there by now. */
const struct compiled *compiled_find(const struct blob *blob)
{
	const struct compiled *compiled = *link_to(blob->code);

	return compiled && compiled->code == blob->code &&
			       compiled->compile_id == blob_compile_id(blob) ?
		       compiled :
		       NULL;
}

const struct scope *compiled_scope(const struct compiled *compiled, uintptr_t pc)
{
	uint32_t low = 0, high = compiled->count;

	while (low < high) {
		const uint32_t middle = (low + high) / 2;

		__builtin_prefetch(&compiled->ranges[(low + middle) / 2]);
		__builtin_prefetch(&compiled->ranges[(middle + high) / 2]);
		if (compiled->ranges[middle].end < pc - compiled->code)
			low = middle + 1;
		else
			high = middle;
	}
	return low < compiled->count ? &compiled->scopes[compiled->ranges[low].scope] : NULL;
}

static void retire(_Atomic(struct compiled *) *link)
{
	struct compiled *compiled = *link;

	*link = compiled->next;
	epoch++;
	compiled->next_retired = retired;
	retired = compiled;
}

static void unlock_and_free_retired(void)
{
	for (struct compiled *compiled; readers == 0 && (compiled = retired);) {
		retired = compiled->next_retired;
		free(compiled->scopes);
		free(compiled);
	}
	pthread_mutex_unlock(&lock);
}

/* How many of their outermost frames two neighbours have in common. */
static int shared_frames(const PCStackInfo *last, const PCStackInfo *next)
{
	int shared = 0;

	for (int a = last ? last->numstackframes : 0, b = next->numstackframes; a-- > 0 && b-- > 0;
	     shared++)
		if (last->methods[a] != next->methods[b] || last->bcis[a] != next->bcis[b])
			break;
	return shared;
}

static size_t count_scopes(const PCStackInfo *pcs, int count)
{
	size_t scopes = 0;

	for (int i = 0; i < count; i++)
		scopes += pcs[i].numstackframes - shared_frames(i ? &pcs[i - 1] : NULL, &pcs[i]);
	return scopes;
}

static void add_ranges(struct compiled *compiled, const PCStackInfo *pcs, int count)
{
	struct scope *unused = compiled->scopes;
	const struct scope *scope = NULL;

	for (int i = 0; i < count; i++) {
		const int shared = shared_frames(i ? &pcs[i - 1] : NULL, &pcs[i]);

		for (int left = i ? pcs[i - 1].numstackframes - shared : 0; left > 0 && scope;
		     left--)
			scope = scope_caller(scope);
		for (int level = pcs[i].numstackframes - shared; level-- > 0; scope = unused++)
			*unused = (struct scope){ pcs[i].methods[level] ?
							  method_of_id(pcs[i].methods[level]) :
							  0,
						  pcs[i].bcis[level] > 0 ? pcs[i].bcis[level] : 0,
						  scope ? unused - scope : 0 };
		if (scope)
			compiled->ranges[compiled->count++] =
				(struct compiled_range){ (uintptr_t)pcs[i].pc - compiled->code,
							 scope - compiled->scopes };
	}
}

static const jvmtiCompiledMethodLoadInlineRecord *
find_inlining(const jvmtiCompiledMethodLoadRecordHeader *record)
{
	static const jvmtiCompiledMethodLoadInlineRecord none;

	while (record && record->kind != JVMTI_CMLR_INLINE_INFO)
		record = record->next;
	return record ? (const void *)record : &none;
}

static void add(struct compiled *compiled)
{
	uint8_t *fine = &fine_ids[(uint32_t)compiled->compile_id % MOST_COMPILE_IDS / 8];
	const uint8_t bit = 1 << (uint32_t)compiled->compile_id % 8;

	pthread_mutex_lock(&lock);

	_Atomic(struct compiled *) *link = link_to(compiled->code);

	if (!is_catching_up)
		*fine |= bit;
	compiled->is_coarse = !(*fine & bit);
	if (*link)
		retire(link);
	compiled->next = *link;
	*link = compiled;
	unlock_and_free_retired();
}

void JNICALL compiled_on_load(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code,
			      jint map_size, const jvmtiAddrLocationMap *map, const void *records)
{
	const jvmtiCompiledMethodLoadInlineRecord *inlining = find_inlining(records);
	const struct blob blob = blob_at((uintptr_t)code);
	struct compiled *compiled =
		calloc(1, sizeof *compiled + inlining->numpcs * sizeof *compiled->ranges);
	struct scope *scopes =
		calloc(count_scopes(inlining->pcinfo, inlining->numpcs) + 1, sizeof *scopes);

	(void)jvmti, (void)size, (void)map_size, (void)map;
	if (!blob.address || !compiled || !scopes) {
		free(compiled);
		free(scopes);
		return;
	}
	compiled->code = blob.code;
	compiled->id = method;
	compiled->compile_id = blob_compile_id(&blob);
	compiled->is_in_loop =
		blob_enters_loop(&blob) && loops_of_method(method) == LOOPS_THAT_WORK;
	compiled->scopes = scopes;
	add_ranges(compiled, inlining->pcinfo, inlining->numpcs);
	add(compiled);
}

void JNICALL compiled_on_unload(jvmtiEnv *jvmti, jmethodID method, const void *code)
{
	(void)jvmti;
	pthread_mutex_lock(&lock);

	_Atomic(struct compiled *) *link = link_to((uintptr_t)code);
	const struct compiled *compiled = *link;

	if (compiled && compiled->id == method)
		retire(link);
	unlock_and_free_retired();
}

void compiled_catch_up(void)
{
	is_catching_up = true;
	JVMTI(GenerateEvents, JVMTI_EVENT_COMPILED_METHOD_LOAD);
	is_catching_up = false;
}

void compiled_clear(void)
{
	pthread_mutex_lock(&lock);
	for (size_t i = 0; i < BUCKETS; i++)
		while (buckets[i])
			retire(&buckets[i]);
	unlock_and_free_retired();
}
