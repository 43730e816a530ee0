#include "gdbext/state/settings.h"

#include "gdbext/gdb/script.h"
#include "gdbext/state/helper.h"
#include "runtime/abi.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static struct setting {
	struct setting *next;
	const char *value;
	char name[]; /* and then the value */
} * settings;

static char since[32];

static void unset(const char *name)
{
	for (struct setting **link = &settings; *link;) {
		struct setting *setting = *link;

		if (same(setting->name, name)) {
			*link = setting->next;
			free(setting);
		} else {
			link = &setting->next;
		}
	}
}

static void store(const char *name, const char *value, bool repeats)
{
	struct setting *setting = malloc(sizeof *setting + strlen(name) + strlen(value) + 2);
	struct setting **link = &settings;

	if (!setting) {
		fail("coz: out of memory\n");
		return;
	}

	char *value_at = stpcpy(setting->name, name) + 1;

	stpcpy(value_at, value);
	setting->value = value_at;
	setting->next = NULL;
	if (!repeats)
		unset(name);
	while (*link)
		link = &(*link)->next;
	*link = setting;
}

const char *expand_home(const char *path)
{
	const char *home = getenv("HOME"), *in_home = after(path, "~/");

	return home && in_home ? scratch_format("%s/%s", home, in_home) : path;
}

static const char *absolute(const char *typed)
{
	const struct words request = request_for("");
	const char *path = expand_home(typed);

	return path[0] == '/' ? path : scratch_format("%s/%s", word_at(&request, 1), path);
}

void settings_set(const char *name, const char *value)
{
	struct words request = request_for("check-option"), repeats = { 0 };

	if (same(value, "default") || same(value, "auto")) {
		unset(name);
		return;
	}
	if (same(name, "output") && *value && !same(value, "-"))
		value = absolute(value);
	words_add(&request, name);
	words_add(&request, value);
	if (same(name, TARGET_PREFIX) || controller_ask(&request, &repeats))
		store(name, value, repeats.count);
}

const char *unquoted(const char *text)
{
	const struct words words = words_split(text);

	return words.count == 1 && strchr("\"'", text[0]) ? words.items[0] : text;
}

const char *path_as_typed(const char *text)
{
	return absolute(unquoted(text));
}

static void add_settings(struct words *words, bool with_own)
{
	for (const struct setting *setting = settings; setting; setting = setting->next) {
		if (!with_own && same(setting->name, TARGET_PREFIX))
			continue;
		words_add(words, setting->name);
		words_add(words, setting->value);
	}
}

void settings_list(struct words *words)
{
	add_settings(words, true);
}

void settings_describe(struct words *words)
{
	words_add(words, "output");
	words_add(words, settings_output());
	add_settings(words, false);
}

const char *settings_value(const char *name)
{
	for (const struct setting *setting = settings; setting; setting = setting->next)
		if (same(setting->name, name))
			return setting->value;
	return NULL;
}

const char *settings_output(void)
{
	static char *usual;

	usual = usual ?: strdup(absolute(COZ_DEFAULT_PROFILE));
	return settings_value("output") ?: usual ?: COZ_DEFAULT_PROFILE;
}

const char *settings_since(void)
{
	return since;
}

void settings_reset(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	snprintf(since, sizeof since, "%ld%09ld", now.tv_sec, now.tv_nsec);
}
