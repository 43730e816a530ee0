#include "lib/symbols/java_sources.h"

#include "lib/base/system.h"
#include "lib/base/text.h"

#include <glob.h>

bool is_source_archive(const char *path)
{
	struct zip *archive = archive_open(path);

	archive_close(archive);
	return archive;
}

static void add_folders(struct java_sources *sources, const char *project)
{
	/* As in src/main/java, for the project itself and for its modules. */
	static const char layouts[] = "{,src/*/*/,src/*/,src/,*/src/*/*/,*/src/,*/*/src/main/*/}";
	struct text text = { 0 };
	glob_t found = { 0 };

	for (const char *at = project; *at; at++)
		fprintf(text_stream(&text), "%s%c", strchr("\\*?[{},", *at) ? "\\" : "", *at);
	fprintf(text_stream(&text), "/%s", layouts);

	AUTO_FREE char *pattern = text_finish(&text);

	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++)
		PUSH(&sources->folders,
		     name_of_part(found.gl_pathv[i], strlen(found.gl_pathv[i]) - 1));
	globfree(&found);
}

static bool is_new(struct java_sources *sources, const char *path, bool is_classes)
{
	if (table_get(&sources->added, KEY(name_of(path)), is_classes))
		return false;
	table_set(&sources->added, KEY(name_of(path)), is_classes, sources);
	return true;
}

void java_sources_add(struct java_sources *sources, const char *path)
{
	if (!is_new(sources, path, false))
		return;

	struct zip *zip = archive_open(path);

	if (zip)
		PUSH(&sources->archives, (struct source_archive){ name_of(path), zip });
	else
		add_folders(sources, path);
}

void java_sources_add_beside(struct java_sources *sources, const char *classes)
{
	/* Those of Maven and sbt, of Gradle, and of IDEs. */
	static const char *const outputs[] = { "/target/", "/build/", "/out/" };

	if (classes[0] != '/' || !is_new(sources, classes, true))
		return;

	AUTO_FREE char *archive = text_format(
		"%.*s-sources.jar",
		(int)(strlen(classes) - strlen(".jar") * ends_with(classes, ".jar")), classes);
	AUTO_FREE char *folder = text_format("%s/", classes);

	if (is_regular_file(archive))
		java_sources_add(sources, archive);
	for (size_t i = 0; i < COUNT_OF(outputs); i++)
		for (const char *at = folder + 1; (at = strstr(at, outputs[i])); at++)
			java_sources_add(sources, name_of_part(folder, at - folder));
	/* `java Shop.java` compiles its source itself. */
	if (ends_with(classes, ".java"))
		PUSH(&sources->folders, name_of_part(classes, path_base(classes) - 1 - classes));
}

void java_sources_clear(struct java_sources *sources)
{
	EACH (archive, &sources->archives)
		archive_close(archive->zip);
	CLEAR(&sources->archives);
	CLEAR(&sources->folders);
	table_clear(&sources->added, NULL);
}
