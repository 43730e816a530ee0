#include "runtime/jvm/search.h"

#include "runtime/jvm/methods.h"

#include <ctype.h>
#include <string.h>

struct search {
	const struct request *request;
	struct class_names class;
	struct coz_java_finding *finding;
	bool is_found;
};

static void add_match(struct search *search, jmethodID method, jlocation index)
{
	const coz_place place = method_place(method_of_id(method), index);

	search->is_found = true;
	for (int i = 0; i < COZ_MAX_JAVA_MATCHES && place < HIDDEN_PLACE; i++) {
		coz_place seen = 0;

		if (atomic_compare_exchange_strong(&search->finding->matches[i], &seen, place) ||
		    seen == place)
			return;
	}
}

static void search_lines(struct search *search, jmethodID method)
{
	struct coz_java_finding *finding = search->finding;
	const uint32_t wanted = search->request->asked.line;
	AUTO_JVMTI jvmtiLineNumberEntry *table = NULL;
	jint count = 0;

	if (JVMTI(GetLineNumberTable, method, &count, &table) == JVMTI_ERROR_ABSENT_INFORMATION)
		finding->signs |= COZ_JAVA_NO_LINES;
	for (jint i = 0; table && i < count; i++) {
		const uint32_t line = table[i].line_number;

		if (line == wanted)
			add_match(search, method, table[i].start_location);
		else if (line < wanted && line > finding->line_before)
			finding->line_before = line;
		else if (line > wanted && (line < finding->line_after || !finding->line_after))
			finding->line_after = line;
	}
}

/* There is little room, so only names that begin alike are kept. A race here spoils only a hint. */
static void offer_method(const struct search *search, const char *name)
{
	char *names = search->finding->methods;
	const size_t used = strnlen(names, COZ_MAX_JAVA_NAME), size = strlen(name);

	if (!search->request->asked.owner[0] || used + size + 1 >= COZ_MAX_JAVA_NAME ||
	    tolower((unsigned char)name[0]) !=
		    tolower((unsigned char)search->request->asked.method[0]))
		return;
	memcpy(names + used, name, size + 1);
	names[used + size] = ' ';
}

static void search_method(struct search *search, jmethodID method)
{
	AUTO_JVMTI char *name = NULL;
	jint flags;

	if (JVMTI(GetMethodName, method, &name, NULL, NULL) ||
	    JVMTI(GetMethodModifiers, method, &flags))
		return;
	if (!request_fits_method(
		    search->request, search->class,
		    (struct input){ (uint8_t *)name, (uint8_t *)name + strlen(name), false },
		    flags))
		offer_method(search, name);
	else if (search->request->asked.line)
		search_lines(search, method);
	else if (method_has_bytecode(flags) || !search->request->asked.counter)
		add_match(search, method, 0);
	else
		search->finding->signs |= COZ_JAVA_NO_BYTECODE;
}

static bool search_methods(struct search *search, jclass class)
{
	AUTO_JVMTI jmethodID *methods = NULL;
	jint count = 0;

	if (JVMTI(GetClassMethods, class, &count, &methods))
		return false;
	search->finding->signs |= COZ_JAVA_CLASS_SEEN;
	for (jint i = 0; i < count; i++)
		search_method(search, methods[i]);
	return search->is_found;
}

uint64_t search_class(const struct requests *requests, jclass class,
		      const struct java_class *record)
{
	static struct coz_java_finding unread;
	const bool is_current = requests->generation == agent.host->plan->java_generation;
	uint64_t wanted = 0;

	for (uint32_t i = 0; i < requests->count; i++) {
		struct search search = { &requests->items[i], class_names_of(record),
					 is_current ? &agent.host->shared->java_findings[i] :
						      &unread,
					 false };

		if (!request_fits_class(search.request, search.class) ||
		    !search_methods(&search, class) || !search.request->probe)
			continue;
		wanted += hash_mix(0, search.request->probe);
		/* It goes when the loop does. */
		search.finding->signs &= record->signs & COZ_JAVA_LATE ? ~COZ_JAVA_LOOPING : ~0;
		search.finding->signs |=
			record->signs | (agent.host->is_load ? 0 : COZ_JAVA_IN_PROGRAM);
	}
	return wanted;
}
