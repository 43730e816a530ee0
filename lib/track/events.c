#include "lib/track/events.h"

#include "lib/base/suggest.h"
#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/linux/perf.h"

#include <ctype.h>
#include <errno.h>
#include <perfmon/pfmlib.h>

enum { LIST_WIDTH = 78 };

/* Not left to libpfm4, which lacks some, and has none while it is told to act as another processor.
 */
static const struct {
	const char *name, *alias;
	uint64_t config;
} software[] = {
	{ "task-clock", "", PERF_COUNT_SW_TASK_CLOCK },
	{ "cpu-clock", "", PERF_COUNT_SW_CPU_CLOCK },
	{ "page-faults", "faults", PERF_COUNT_SW_PAGE_FAULTS },
	{ "minor-faults", "", PERF_COUNT_SW_PAGE_FAULTS_MIN },
	{ "major-faults", "", PERF_COUNT_SW_PAGE_FAULTS_MAJ },
	{ "context-switches", "cs", PERF_COUNT_SW_CONTEXT_SWITCHES },
	{ "cpu-migrations", "migrations", PERF_COUNT_SW_CPU_MIGRATIONS },
	{ "cgroup-switches", "", PERF_COUNT_SW_CGROUP_SWITCHES },
	{ "alignment-faults", "", PERF_COUNT_SW_ALIGNMENT_FAULTS },
	{ "emulation-faults", "", PERF_COUNT_SW_EMULATION_FAULTS },
};

bool event_is_clock(const struct event *event)
{
	return event_is_software(event) && (event->config == PERF_COUNT_SW_TASK_CLOCK ||
					    event->config == PERF_COUNT_SW_CPU_CLOCK);
}

static bool happens_in_kernel(const struct event *event)
{
	return event_is_software(event) && (event->config == PERF_COUNT_SW_CONTEXT_SWITCHES ||
					    event->config == PERF_COUNT_SW_CPU_MIGRATIONS ||
					    event->config == PERF_COUNT_SW_CGROUP_SWITCHES);
}

static bool encode_software(struct event *event)
{
	for (size_t i = 0; i < COUNT_OF(software); i++) {
		if (strcasecmp(event->name, software[i].name) != 0 &&
		    strcasecmp(event->name, software[i].alias) != 0)
			continue;
		event->type = PERF_TYPE_SOFTWARE;
		event->config = software[i].config;
		return true;
	}
	return false;
}

/* r1c2 as perf writes it, or a number as cputrack does. */
static bool encode_raw(struct event *event)
{
	const bool is_perfs = event->name[0] == 'r';
	const char *digits = event->name + is_perfs;
	char *end;

	if (is_perfs ? !isxdigit((unsigned char)*digits) : !isdigit((unsigned char)*digits))
		return false;
	errno = 0;
	event->type = PERF_TYPE_RAW;
	event->config = strtoull(digits, &end, is_perfs ? 16 : 0);
	return !*end && !errno;
}

static int encode_named(struct event *event, const char *prefix)
{
	AUTO_FREE char *name = text_format("%s%s", prefix, event->name);
	struct perf_event_attr attributes = { 0 };
	/* pfm_perf_encode_arg_t, whose header clashes with the kernel's. */
	struct {
		struct perf_event_attr *attributes;
		char **full_name;
		size_t size;
		int index, cpu, flags, padding;
	} request = { .attributes = &attributes, .size = sizeof request };
	const int outcome = pfm_get_os_event_encoding(
		name, (event->in_user ? PFM_PLM3 : 0) | (event->in_kernel ? PFM_PLM0 : 0),
		PFM_OS_PERF_EVENT, &request);

	if (outcome == PFM_SUCCESS)
		*event = (struct event){ .name = event->name,
					 .type = attributes.type,
					 .config = attributes.config,
					 .config1 = attributes.config1,
					 .in_user = !attributes.exclude_user,
					 .in_kernel = !attributes.exclude_kernel };
	return outcome;
}

static const char *in_lower_case(const char *name)
{
	AUTO_FREE char *copy = copy_string(name);

	for (char *at = copy; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	return name_of(copy);
}

static pfm_event_info_t describe(int index)
{
	pfm_event_info_t info = { .size = sizeof info };

	if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &info) != PFM_SUCCESS)
		info.name = "";
	return info;
}

/* The generic names are libpfm4's aliases for the kernel's constants. */
static name_list hardware_names(pfm_pmu_type_t type)
{
	name_list names = { 0 };

	pfm_initialize();
	for (pfm_pmu_t unit = PFM_PMU_NONE; unit < PFM_PMU_MAX; unit++) {
		pfm_pmu_info_t about = { .size = sizeof about };

		if (pfm_get_pmu_info(unit, &about) != PFM_SUCCESS || !about.is_present ||
		    about.type != type)
			continue;
		for (int index = about.first_event; index >= 0; index = pfm_get_event_next(index)) {
			const pfm_event_info_t info = describe(index);

			if (type == PFM_PMU_TYPE_CORE && !info.equiv)
				PUSH(&names, name_of(info.name));
			else if (info.equiv && starts_with(info.equiv, "PERF_COUNT_HW_"))
				PUSH(&names, in_lower_case(info.name));
		}
	}
	return names;
}

static struct error *unknown_name(const char *name)
{
	AUTO_FREE name_list generic = hardware_names(PFM_PMU_TYPE_OS_GENERIC);
	AUTO_FREE name_list own = hardware_names(PFM_PMU_TYPE_CORE);
	struct suggestions suggestions = { .wanted = name_of_part(name, strcspn(name, ":.")) };

	for (size_t i = 0; i < COUNT_OF(software); i++)
		suggestions_offer(&suggestions, software[i].name);
	EACH (other, &generic)
		suggestions_offer(&suggestions, *other);
	EACH (other, &own)
		suggestions_offer(&suggestions, *other);
	return error_advise(
		suggestions_advise(&suggestions, error_new("there is no event \"%s\"", name)),
		"`coz track -h` lists the events that work here.");
}

static void print_wrapped(FILE *out, const name_list *names)
{
	int column = 0;

	EACH (name, names) {
		if (column && column + strlen(*name) >= LIST_WIDTH) {
			fputc('\n', out);
			column = 0;
		}
		column += fprintf(out, "%s%s", column ? " " : "  ", *name);
	}
}

static struct error *advise_names(struct error *error, const char *heading, const name_list *names)
{
	struct text text = { 0 };

	print_wrapped(text_stream(&text), names);

	AUTO_FREE char *list = text_finish(&text);

	return names->count ? error_advise(error, "%s\n%s", heading, list) : error;
}

static name_list unit_masks(const char *name)
{
	const char *unit_end = strstr(name, "::");
	const size_t start = unit_end ? (size_t)(unit_end + 2 - name) : 0;
	const int index = pfm_find_event(name_of_part(name, start + strcspn(name + start, ":.")));
	name_list masks = { 0 };

	for (int i = 0; index >= 0 && i < describe(index).nattrs; i++) {
		pfm_event_attr_info_t info = { .size = sizeof info };

		if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &info) == PFM_SUCCESS &&
		    info.type == PFM_ATTR_UMASK && !info.equiv)
			PUSH(&masks, info.name);
	}
	return masks;
}

static int encode_by_library(struct event *event)
{
	pfm_initialize();

	const int outcome = encode_named(event, "perf::");

	return outcome == PFM_SUCCESS ? outcome : encode_named(event, "");
}

struct error *event_encode(struct event *event)
{
	const int outcome = encode_software(event) || encode_raw(event) ? PFM_SUCCESS :
									  encode_by_library(event);

	if (outcome == PFM_ERR_NOTFOUND || outcome == PFM_ERR_NOINIT)
		return unknown_name(event->name);
	if (outcome != PFM_SUCCESS) {
		AUTO_FREE name_list masks = unit_masks(event->name);

		return advise_names(
			error_new("cannot encode \"%s\": %s", event->name, pfm_strerror(outcome)),
			"Write EVENT:MASK, with one or more of:", &masks);
	}
	/* Counted in user mode alone, these would always be 0. */
	event->in_kernel |= happens_in_kernel(event);
	return NULL;
}

struct perf_event_attr event_attributes(const struct event *event)
{
	return (struct perf_event_attr){ .type = event->type,
					 .config = event->config,
					 .config1 = event->config1,
					 .exclude_user = !event->in_user,
					 .exclude_kernel = !event->in_kernel,
					 .exclude_hv = 1,
					 .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED |
							PERF_FORMAT_TOTAL_TIME_RUNNING };
}

static bool opens(const struct event *event)
{
	AUTO_CLOSE const int trial = perf_open(event_attributes(event), 0, -1);

	return trial >= 0;
}

static bool works(const char *name)
{
	struct event event = { .name = name, .in_user = true };
	struct error *error = event_encode(&event);

	error_free(error);
	return !error && opens(&event);
}

static name_list working_software(void)
{
	name_list names = { 0 };

	for (size_t i = 0; i < COUNT_OF(software); i++)
		if (works(software[i].name))
			PUSH(&names, software[i].name);
	return names;
}

static name_list working_generic(void)
{
	AUTO_FREE name_list all = hardware_names(PFM_PMU_TYPE_OS_GENERIC);
	name_list names = { 0 };

	EACH (name, &all)
		if (works(*name))
			PUSH(&names, *name);
	return names;
}

static struct error *missing(const struct event *event)
{
	AUTO_FREE name_list generic = working_generic(), names = working_software();
	struct error *error =
		generic.count || event_is_software(event) ?
			error_new("this machine cannot count %s", event->name) :
			error_new(
				"cannot count %s: this machine has no hardware counters, as many virtual machines have none",
				event->name);

	EACH (name, &generic)
		PUSH(&names, *name);
	return advise_names(error, "These events work here:", &names);
}

static struct error *denied_in_kernel(const struct event *event)
{
	struct error *error =
		error_new("cannot count %s in the kernel: Permission denied", event->name);

	error_advise(
		error,
		"kernel.perf_event_paranoid is %ld. To allow it: sudo sysctl kernel.perf_event_paranoid=1",
		perf_paranoid_level());
	return error_advise(error, happens_in_kernel(event) ? "That event happens nowhere else." :
							      "Or leave out sys.");
}

struct error *event_check(const struct event *event)
{
	AUTO_FREE char *action = text_format("count %s", event->name);

	if (opens(event))
		return NULL;

	const int reason = errno;

	if (reason == EACCES && event->in_kernel && works("task-clock"))
		return denied_in_kernel(event);
	if (reason == ENOENT || reason == ENODEV || reason == EOPNOTSUPP || reason == EINVAL)
		return missing(event);
	errno = reason;
	return perf_explain(action);
}

static void print_group(FILE *out, const char *heading, const name_list *names)
{
	fprintf(out, "%s\n", heading);
	print_wrapped(out, names);
	fputs("\n", out);
}

void events_list(FILE *out)
{
	AUTO_FREE name_list soft = working_software(), generic = working_generic();
	AUTO_FREE name_list own = hardware_names(PFM_PMU_TYPE_CORE);
	struct error *refusal = event_check(&(struct event){
		.name = "any event", .type = PERF_TYPE_SOFTWARE, .in_user = true });

	if (refusal) {
		error_print(refusal, out);
		error_free(refusal);
		return;
	}
	print_group(out, "Software events that work here:", &soft);
	if (!works("context-switches"))
		fprintf(out,
			"Context switches and migrations need kernel.perf_event_paranoid=1, and it is %ld.\n",
			perf_paranoid_level());
	if (!generic.count) {
		fputs("This machine has no hardware counters.\n", out);
		return;
	}
	print_group(out, "Hardware events that work here:", &generic);
	if (own.count)
		print_group(out,
			    "This processor's own events, many of which need EVENT:MASK:", &own);
}
