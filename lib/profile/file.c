#include "lib/profile/file.h"

#include "lib/base/system.h"
#include "lib/base/text.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool looks_like_profile(int file)
{
	static const char *const openings[] = { "startup", "experiment", "runtime", "samples",
						"{" };
	char start[64] = "";

	if (pread(file, start, sizeof start - 1, 0) <= 0)
		return true;

	const char *text = start + strspn(start, "\xef\xbb\xbf \t\r\n");

	for (size_t i = 0; i < sizeof openings / sizeof *openings; i++)
		if (starts_with(text, openings[i]))
			return true;
	return start[0] && !text[0];
}

bool is_profile_file(const char *path)
{
	if (!is_regular_file(path))
		return false;

	AUTO_CLOSE const int file = open(path, O_RDONLY | O_CLOEXEC);

	return file >= 0 && looks_like_profile(file);
}

struct error *profile_file_open(const char *path, int *file)
{
	struct stat status;
	char last;

	*file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
	if (*file < 0)
		return error_advise(error_from_errno("cannot write the profile %s", path),
				    "Choose another file with -o, or with `coz output` in GDB.");
	if (fstat(*file, &status) != 0 || !S_ISREG(status.st_mode))
		return NULL;
	if (!looks_like_profile(*file)) {
		close(*file);
		*file = -1;
		return error_advise(
			error_new("%s is not a profile, so coz will not add to it", path),
			"Choose another file with -o, or with `coz output` in GDB.");
	}
	/* Keeps a line that a crash cut short apart from ours. */
	if (pread(*file, &last, 1, status.st_size - 1) == 1 && last != '\n')
		return profile_file_append(*file, path, "\n");
	return NULL;
}

struct error *profile_file_append(int file, const char *path, const char *text)
{
	const size_t size = strlen(text);
	const ssize_t written = write(file, text, size);
	const off_t end = lseek(file, 0, SEEK_CUR);
	struct stat status;

	/* After a short write, only trying the rest tells the reason. */
	if (written >= 0 && write_fully(file, text + written, size - written))
		return NULL;

	struct error *error = error_from_errno("cannot write the profile %s", path);

	if (written > 0 && fstat(file, &status) == 0 &&
	    status.st_size == lseek(file, 0, SEEK_CUR) && ftruncate(file, end - written) != 0)
		error_advise(error, "Its last line is cut short.");
	return error_advise(error,
			    "What was written before is safe. Make room, or choose another file.");
}
