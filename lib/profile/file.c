#include "lib/profile/file.h"

#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/profile/interpret.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Every record of Coz's or ours has one of these. */
static bool has_known_field(struct record *record)
{
	static const char *const keys[] = {
		"time", "duration", "count", "delta", "arrivals", "run"
	};

	for (size_t i = 0; i < COUNT_OF(keys); i++)
		if (record_text(record, keys[i]))
			return true;
	return false;
}

/* By its first record. One that has none yet will do. */
static bool looks_like_profile(int file)
{
	enum { ENOUGH = 1 << 18 };
	AUTO_FREE char *start = allocate(ENOUGH + 1, 1);
	const ssize_t size = pread(file, start, ENOUGH, 0);
	char *line = start + strspn(start, "\xef\xbb\xbf \t\r\n");
	struct record record;

	if (line - start >= size)
		return true;
	line[strcspn(line, "\r\n")] = '\0';
	if (starts_with(line, "startup\ttime="))
		return true;

	struct error *error = record_parse(&record, line);
	const bool is_record = !error && is_record_type(&record) && has_known_field(&record);

	error_free(error);
	free(record.storage);
	return is_record;
}

bool is_profile_file(const char *path)
{
	if (!is_regular_file(path))
		return false;

	AUTO_CLOSE const int file = open(path, O_RDONLY | O_CLOEXEC);

	return file >= 0 && looks_like_profile(file);
}

/* It waits for a reader, as any writer does, but not past a signal to end. */
static int open_pipe(const char *path)
{
	int file;

	while ((file = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC)) < 0 && errno == ENXIO &&
	       !writes_lose_patience)
		usleep(20000);
	return file;
}

struct error *profile_file_open(const char *path, int *file)
{
	struct stat status;
	char last;

	if (strcmp(path, "-") == 0) {
		*file = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
		return *file < 0 ? error_from_errno("cannot write to standard output") : NULL;
	}
	*file = is_pipe(path) ?
			open_pipe(path) :
			open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC | O_NOCTTY, 0666);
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
	if ((written >= 0 || errno == EAGAIN) &&
	    write_fully(file, text + MAX(written, 0), size - MAX(written, 0)))
		return NULL;

	struct error *error = error_from_errno("cannot write the profile %s", path);

	if (written > 0 && fstat(file, &status) == 0 &&
	    status.st_size == lseek(file, 0, SEEK_CUR) && ftruncate(file, end - written) != 0)
		error_advise(error, "Its last line is cut short.");
	return error_advise(error,
			    "What was written before is safe. Make room, or choose another file.");
}
