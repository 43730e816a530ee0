#include "lib/base/archive.h"

#include "lib/base/system.h"
#include "lib/base/text.h"

#include <zip.h>

/* Opening a device can have effects. */
struct zip *archive_open(const char *path)
{
	return is_regular_file(path) ? zip_open(path, ZIP_RDONLY, NULL) : NULL;
}

void archive_close(struct zip *archive)
{
	if (archive)
		zip_discard(archive);
}

static zip_int64_t find_entry(zip_t *archive, const char *path)
{
	zip_int64_t index = zip_name_locate(archive, path, 0);

	for (zip_int64_t i = 0;
	     index < 0 && strchr(path, '/') && i < zip_get_num_entries(archive, 0); i++)
		index = path_ends_with(zip_get_name(archive, i, 0) ?: "", path) ? i : -1;
	return index;
}

struct archived_file archive_read(struct zip *archive, const char *path, size_t largest)
{
	const zip_int64_t index = find_entry(archive, path);
	zip_stat_t status;
	zip_file_t *in = index >= 0 && zip_stat_index(archive, index, 0, &status) == 0 &&
					 status.size <= largest ?
				 zip_fopen_index(archive, index, 0) :
				 NULL;

	if (!in)
		return (struct archived_file){ 0 };

	AUTO_FREE char *bytes = allocate(status.size + 1, 1);
	const bool is_read = zip_fread(in, bytes, status.size) == (zip_int64_t)status.size;

	return zip_fclose(in) == 0 && is_read ?
		       (struct archived_file){ status.name, TAKE(bytes), status.size } :
		       (struct archived_file){ 0 };
}
