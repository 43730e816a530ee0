#include "lib/control/goroutines.h"

#include "lib/base/text.h"
#include "lib/symbols/go.h"

bool sample_is_of_go(struct code *code, const struct sample *sample)
{
	struct code_file *program = code_file(code, sample->head.executable);

	return program && program->is_bare && code_module(program) && module_is_go(program->module);
}

/* The outermost function that is the goroutine's own, or NULL. */
static const char *first_function(struct sites *sites, const struct sample *sample)
{
	const char *found = NULL;

	for (uint32_t i = sample->head.depth; i--;) {
		struct code_file *file =
			code_file(sites->code, coz_place_module(sample->frames[i]));
		struct source_frame frames[MOST_INLINED_FRAMES];

		for (size_t k =
			     file && file->is_executable ?
				     file->source->frames_at(
					     file, coz_place_address(sample->frames[i]), frames) :
				     0;
		     k--;) {
			found = frames[k].function.name;
			if (!ends_with(found, GO_WRAPPER) &&
			    !starts_with(found, "runtime.systemstack"))
				return found;
		}
	}
	return found;
}

static const char *service_named(const char *function)
{
	static const char *const collectors[] = { "runtime.gc%", "runtime.bg%",
						  "runtime.forcegchelper" };

	for (size_t i = 0; i < COUNT_OF(collectors); i++)
		if (matches_pattern(collectors[i], function))
			return COLLECTOR_ENTRY;
	return strcmp(function, "runtime.main") == 0 ? "main" :
	       starts_with(function, "runtime.")     ? "scheduler" :
						       NULL;
}

void describe_goroutine(struct sites *sites, const struct sample *sample,
			struct thread_kind *description)
{
	const char *function = sample->head.is_load ? NULL : first_function(sites, sample);

	description->is_goroutine =
		function && (!service_named(function) || strcmp(function, "runtime.main") == 0);
	description->entry =
		name_of(function ? service_named(function) ?: path_base(function) : "thread");
}
