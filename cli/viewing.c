#include "cli/viewing.h"

#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/profile/live.h"
#include "runtime/abi.h"

#include <sys/stat.h>

static struct error *set_ranking(struct viewing *viewing, const char *unit)
{
	viewing->analysis.by = subject_kind_named(unit);
	viewing->has_ranking = true;
	if (viewing->analysis.by <= SUBJECT_THREAD)
		return NULL;
	return error_advise(error_new("cannot rank by \"%s\"", unit),
			    "Choose line, function, path or thread.");
}

static struct error *set_metric(struct viewing *viewing, const char *name)
{
	viewing->analysis.metric = metric_named(name);
	if (viewing->analysis.metric < METRICS)
		return NULL;
	return error_advise(error_new("there is no metric \"%s\"", name),
			    "Choose mean, p50, p90 or p99.");
}

static struct error *set_source_folder(struct viewing *viewing, const char *path)
{
	struct stat status;

	viewing->source_folder = path;
	if (stat(path, &status) == 0 && (S_ISDIR(status.st_mode) || is_source_archive(path)))
		return NULL;
	return error_advise(error_new("%s is not a folder", path),
			    "Name the one that holds the source files, or a jar of them.");
}

struct error *viewing_set(struct viewing *viewing, const char *name)
{
	struct filter *filter = &viewing->filter;
	long number;

	if (IS_OPTION("top")) {
		TRY(parse_integer("count", optarg, 0, LONG_MAX, &number));
		viewing->top = number ?: ALL_ROWS;
	} else if (IS_OPTION("since")) {
		TRY(parse_integer("time", optarg, 0, LONG_MAX, &number));
		viewing->analysis.since = number;
	} else if (IS_OPTION("min-experiments")) {
		return parse_integer("count", optarg, 0, LONG_MAX, &filter->fewest_experiments);
	} else if (IS_OPTION("by")) {
		return set_ranking(viewing, optarg);
	} else if (IS_OPTION("metric")) {
		return set_metric(viewing, optarg);
	} else if (IS_OPTION("source-dir")) {
		return set_source_folder(viewing, optarg);
	} else if (IS_OPTION("point")) {
		PUSH(&filter->points, optarg);
	} else if (IS_OPTION("line")) {
		PUSH(&filter->lines, optarg);
	} else if (IS_OPTION("function")) {
		PUSH(&filter->functions, optarg);
	} else if (IS_OPTION("under")) {
		PUSH(&viewing->focus.under, optarg);
	} else if (IS_OPTION("thread")) {
		PUSH(&viewing->focus.threads, optarg);
	} else if (IS_OPTION("exclude")) {
		PUSH(&viewing->focus.excluded, optarg);
	}
	viewing->analysis.all_builds |= IS_OPTION("all");
	viewing->wants_json |= IS_OPTION("json");
	viewing->wants_help |= IS_OPTION("help");
	return NULL;
}

struct analysis_options viewing_analysis(const struct viewing *viewing)
{
	struct analysis_options options = viewing->analysis;

	options.focus = &viewing->focus;
	return options;
}

void viewing_clear(struct viewing *viewing)
{
	focus_clear(&viewing->focus);
	filter_clear(&viewing->filter);
}

const char *default_profile(void)
{
	return getenv(COZ_PROFILE_VARIABLE) ?: COZ_DEFAULT_PROFILE;
}

static struct error *read_all(struct profile *profile, const name_list *paths)
{
	EACH (path, paths)
		TRY(profile_read_file(profile, *path));
	return NULL;
}

static bool can_be_read_again(const name_list *paths)
{
	EACH (path, paths)
		if (strcmp(*path, "-") == 0 || !is_regular_file(*path))
			return false;
	return true;
}

static bool refresh_runs(const struct profile *profile)
{
	enum { MOST_ASKED = 16 };
	bool has_news = false;

	for (size_t i = profile->runs.count; i-- && profile->runs.count - i <= MOST_ASKED;)
		if (profile->runs.items[i]->id)
			has_news |= live_refresh(profile->runs.items[i]->id);
	return has_news;
}

struct error *load_profiles(struct profile *profile, const name_list *paths)
{
	static const char newer_coz[] = "profile.jsonl";
	const bool is_newer_coz = !getenv(COZ_PROFILE_VARIABLE) &&
				  access(COZ_DEFAULT_PROFILE, F_OK) != 0 &&
				  access(newer_coz, F_OK) == 0;
	const name_list usual = { (const char *[]){ is_newer_coz ? newer_coz : default_profile() },
				  1, 1 };

	paths = paths->count ? paths : &usual;
	TRY(read_all(profile, paths));
	if (!can_be_read_again(paths) || !refresh_runs(profile))
		return NULL;
	profile_clear(profile);
	return read_all(profile, paths);
}

void add_operands(name_list *paths, char *const *words)
{
	for (; *words; words++)
		PUSH(paths, *words);
}

int viewing_status(struct error *error)
{
	fflush(stdout);
	return error ? error_exit_status(error) : finish_output();
}
