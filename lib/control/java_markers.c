#include "lib/control/java_markers.h"

#include "lib/base/suggest.h"
#include "lib/symbols/java.h"

#include <sys/param.h>

static void ask_for(struct markers *markers, struct marker *marker)
{
	const struct segment *segment = markers->sites->code->segment;
	struct coz_plan *plan = segment->plan;
	const uint32_t index = plan->java_request_count;

	if (marker->search.found || (marker->request && has_clauses(&marker->request->clauses)) ||
	    index == COZ_MAX_JAVA_REQUESTS ||
	    !location_to_java(&marker->search.location, &marker->java))
		return;
	if (marker->request) {
		marker->java.counter =
			patcher_bytecode_counter(&markers->counting->patcher, marker->tally);
		marker->java.is_timed = marker->point->kind == POINT_LATENCY;
	}
	marker->finding = &segment->shared->java_findings[index];
	plan->java_requests[plan->java_request_count++] = marker->java;
}

void java_markers_meet(struct markers *markers, const struct process *process)
{
	const struct segment *segment = markers->sites->code->segment;

	if (!process->is_load)
		markers->newest_jvm = MAX(markers->newest_jvm, process->serial);
	if (markers->has_asked_jvms)
		return;
	markers->has_asked_jvms = true;
	segment->plan->java_generation++;
	atomic_thread_fence(memory_order_release);
	memset(segment->shared->java_findings, 0, sizeof segment->shared->java_findings);
	segment->plan->java_request_count = 0;
	EACH (marker, &markers->list)
		ask_for(markers, marker);
	segment->plan->java_generation++;
}

struct error *java_explain_trouble(const struct coz_shared *shared)
{
	if (shared->jvm_trouble == COZ_JVM_NO_AGENT)
		return error_advise(
			error_new("the JVM could not load " COZ_AGENT_FILE
				  ", so its Java code cannot be seen"),
			"Install a JDK and build coz again. `coz doctor java` checks that.");
	return shared->jvm_trouble ?
		       error_advise(
			       error_new(
				       "this kind of JVM is not known, so its Java code cannot be seen"),
			       "Use HotSpot, of JDK %d to %d. `coz doctor java` checks that.",
			       COZ_OLDEST_JDK, COZ_NEWEST_JDK) :
		       NULL;
}

static struct error *suggest_sampled(const struct coz_shared *shared,
				     const struct coz_java_request *asked, struct error *error)
{
	struct suggestions suggestions = { .wanted = !asked->owner[0] ? asked->method :
						     asked->owner_is_file ?
									path_base(asked->owner) :
									simple_name(asked->owner) };

	for (uint32_t i = 0; i < COZ_MAX_METHODS; i++) {
		const char *source, *name = method_name(shared, i, &source);
		const char *class = name && strchr(name, '.') ?
					    name_of_part(name, strrchr(name, '.') - name) :
					    NULL;

		/* The right class in the wrong package is no miss at all, so that is named whole.
		 */
		if (class && !asked->owner_is_file &&
		    strcmp(simple_name(class), suggestions.wanted) == 0)
			return error_advise(error, "Did you mean %s?", class);
		if (class && !starts_with(name, "java.") && !starts_with(name, "jdk."))
			suggestions_offer(&suggestions, !asked->owner[0]     ? simple_name(name) :
							asked->owner_is_file ? path_base(source) :
									       simple_name(class));
	}
	return suggestions_advise(&suggestions, error);
}

static struct error *explain_missing_method(const struct marker *marker)
{
	AUTO_FREE char *names = must_exist(strndup(marker->finding->methods, COZ_MAX_JAVA_NAME));
	struct suggestions suggestions = { .wanted = marker->java.method };

	for (char *rest = names, *name; (name = strsep(&rest, " ")) && *name;)
		suggestions_offer(&suggestions, name);
	return error_advise(suggestions_advise(&suggestions,
					       error_new("%s has no method named %s",
							 marker->java.owner, marker->java.method)),
			    "An inherited method goes by the class that declares it.");
}

static struct error *explain_missing_line(const struct marker *marker)
{
	struct search search = marker->search;

	if (marker->finding->signs & COZ_JAVA_NO_LINES)
		return error_advise(
			error_new("%s was compiled without line tables", marker->java.owner),
			"Name a method, or compile it without -g:none.");
	search.known_file = marker->java.owner;
	search.line_before = (int)marker->finding->line_before;
	search.line_after = (int)marker->finding->line_after;
	return search.line_before || search.line_after ?
		       search_explain_failure(&search) :
		       error_advise(error_new("%s has no code", marker->java.owner),
				    "Name a class that implements it.");
}

/* For one that no JVM was asked for. */
static struct error *explain_unasked(const struct marker *marker)
{
	struct location plain = marker->search.location;

	plain.parameters = NULL;
	if (!location_is_only_java(&plain))
		return NULL;
	if (marker->search.location.parameters)
		return error_advise(error_new("a Java method is named without its parameters"),
				    "Leave them out, or name a line of the one that you mean.");
	return error_advise(error_new("there are over %d Java locations", COZ_MAX_JAVA_REQUESTS),
			    "Name fewer.");
}

struct error *java_marker_explain_absence(const struct markers *markers,
					  const struct marker *marker)
{
	const struct coz_shared *shared = markers->sites->code->segment->shared;
	const struct coz_java_request *asked = &marker->java;

	if (!marker->finding)
		return markers->has_asked_jvms ? explain_unasked(marker) : NULL;
	TRY(java_explain_trouble(shared));
	if (!shared->jvms_joined)
		return error_advise(error_new("the JVM was not yet ready for coz's agent"),
				    "Check that the JVM starts, or run for longer.");

	const uint32_t signs = marker->finding->signs;

	if (signs & COZ_JAVA_NO_BYTECODE)
		return error_advise(
			error_new("%s is abstract or native", marker->search.location.text),
			"Name a method that implements it, or a line that calls it.");
	if (signs & COZ_JAVA_CLASS_SEEN && asked->owner[0])
		return asked->line ? explain_missing_line(marker) : explain_missing_method(marker);

	struct error *error =
		!asked->owner[0] ? error_new("no function or method named %s", asked->method) :
				   error_new("no class %s %s was loaded",
					     asked->owner_is_file ? "from a file named" : "named",
					     asked->owner);

	if (suggest_sampled(shared, asked, error)->remedy)
		return error;
	return error_advise(error, "Check the spelling. Code of the JDK's needs its package too.");
}

struct error *java_marker_explain_refusal(const struct marker *marker)
{
	static const struct {
		enum coz_java_sign sign;
		const char *cause, *remedy;
	} refusals[] = {
		{ COZ_JAVA_LOOPING,
		  "a loop in its class is already running, and would be left to the interpreter for good",
		  "Name a method of another class, or start the program with `coz run`." },
		{ COZ_JAVA_TOO_LARGE, "its method or its class is as large as Java allows",
		  "Name a method that calls it, or that it calls." },
		{ COZ_JAVA_OUT_OF_REACH,
		  "its class loader hides java.coz.Probe, which counts the visits",
		  "Name a class of another loader." },
		{ COZ_JAVA_REFUSED, "the JVM would not change its class",
		  "Name another class, or start the program with `coz run`." },
	};

	for (size_t i = 0; marker->finding && i < COUNT_OF(refusals); i++)
		if (marker->finding->signs & refusals[i].sign)
			return error_advise(error_new("%s is not counted: %s",
						      marker->search.location.text,
						      refusals[i].cause),
					    "%s", refusals[i].remedy);
	return NULL;
}

/* One of the marker's methods that samples have found on a stack, or NULL. */
static const char *sampled_method(const struct markers *markers, const struct marker *marker)
{
	EACH_VALUE (const struct live_site, site, &markers->sites->by_place)
		for (size_t i = 0; i < marker->java_matches; i++)
			if (coz_place_make(site->file->number, site->address) >> COZ_LINE_BITS ==
				    marker->finding->matches[i] >> COZ_LINE_BITS &&
			    code_file_is_classes(site->file))
				return site->file->source->symbol_at(site->file, site->address);
	return NULL;
}

struct error *java_marker_explain_silence(const struct markers *markers,
					  const struct marker *marker)
{
	const char *method = marker->finding && marker->finding->signs & COZ_JAVA_LATE ?
				     sampled_method(markers, marker) :
				     NULL;

	return method ?
		       error_advise(
			       error_new(
				       "%s was never reached. %s was already running when the point was put in, and a call that is under way keeps its old code",
				       marker->search.location.text, method),
			       "Name a method that is called for each unit of work, or start the program with `coz run`.") :
		       NULL;
}
