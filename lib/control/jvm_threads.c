#include "lib/control/jvm_threads.h"

#include "lib/base/text.h"
#include "lib/symbols/java.h"

/* By the names that HotSpot gives them, of which the kernel keeps 15 characters. */
static const char *service_named(const char *name)
{
	static const char *const collectors[] = {
		"GC Thread", "G1 %",	      "VM Thread",    "Shenandoah%", "ParGC %",
		"CMS %",     "RuntimeWorker", "ZWorker%",     "ZDriver%",    "ZDirector",
		"ZStat",     "ZUncommitter",  "ZUnmapper",    "XWorker%",    "XDriver",
		"XDirector", "XStat",	      "XUncommitter", "XUnmapper",
	};
	static const char *const compilers[] = { "C1 Compiler%", "C2 Compiler%", "JVMCI%",
						 "Sweeper thread" };

	for (size_t i = 0; i < COUNT_OF(collectors); i++)
		if (matches_pattern(collectors[i], name))
			return COLLECTOR_ENTRY;
	for (size_t i = 0; i < COUNT_OF(compilers); i++)
		if (matches_pattern(compilers[i], name))
			return COMPILER_ENTRY;
	return NULL;
}

/* The outermost method past Thread's own. For a pool that is the same whatever the task. */
static const char *outermost_method(struct code *code, const struct sample *sample)
{
	for (uint32_t i = sample->head.depth; i--;) {
		struct code_file *file = code_file(code, coz_place_module(sample->frames[i]));
		const char *name = file && code_file_is_classes(file) ?
					   file->source->symbol_at(
						   file, coz_place_address(sample->frames[i])) :
					   NULL;

		if (name && !starts_with(name, "java.lang.Thread."))
			return file->is_jdk ? NULL : name;
	}
	return NULL;
}

bool describe_jvm_thread(struct code *code, const struct sample *sample,
			 struct thread_kind *description)
{
	const struct code_file *origin = code_file(code, coz_place_module(sample->head.origin));

	if (!origin || !origin->is_jdk || sample->head.is_load)
		return false;
	if (!description->name) {
		description->entry = name_of(
			coz_place_address(sample->head.origin) == COZ_ORIGIN_MAIN ? "launcher" :
										    "main");
		return true;
	}

	const char *service = service_named(description->name),
		   *method = outermost_method(code, sample);

	description->entry = name_of(service ?: method ? without_package(method) : "Thread.run");
	/* Java's own name for a thread that was given none says less than its method. */
	if (service || (method && strcmp(description->name, "Thread") == 0))
		description->name = NULL;
	return true;
}
