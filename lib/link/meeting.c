#include "lib/link/meeting.h"

#include "lib/base/table.h"
#include "lib/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#define FOLDER_VARIABLE "COZ_JOIN_FOLDER"
#define REMEDY "Set " FOLDER_VARIABLE " to a folder of your own, the same for every program."

/* Not by TMPDIR, which differs between a service and a login. */
static char *folder_path(void)
{
	const char *chosen = getenv(FOLDER_VARIABLE);

	return chosen && *chosen ? copy_string(chosen) : text_format("/tmp/coz-%u", geteuid());
}

static struct error *lock_folder(const char *path, int *folder)
{
	struct stat status;

	mkdir(path, 0700);
	*folder = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (*folder < 0 || fstat(*folder, &status) != 0)
		return error_advise(error_from_errno("cannot use the folder %s for --join", path),
				    REMEDY);
	if (status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)))
		return error_advise(
			error_new("another user could change %s, so programs cannot meet there",
				  path),
			REMEDY);
	flock(*folder, LOCK_EX);
	return NULL;
}

static bool is_own_user(int channel)
{
	struct ucred peer;

	return getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer }) ==
		       0 &&
	       peer.uid == geteuid();
}

static struct error *connect_or_listen(struct meeting *meeting, const struct sockaddr_un *address)
{
	const struct sockaddr *generic = (const struct sockaddr *)address;

	if (connect(meeting->socket, generic, sizeof *address) == 0)
		return is_own_user(meeting->socket) ?
			       NULL :
			       error_advise(error_new("another user listens at %s", meeting->path),
					    REMEDY);
	/* A first that was killed has left it. */
	if (errno == ECONNREFUSED)
		unlink(meeting->path);
	meeting->is_first = true;
	if (bind(meeting->socket, generic, sizeof *address) != 0 ||
	    chmod(meeting->path, 0600) != 0 || listen(meeting->socket, SOMAXCONN) != 0)
		return error_advise(error_from_errno("cannot listen at %s", meeting->path), REMEDY);
	return NULL;
}

struct error *meeting_enter(const char *name, struct meeting *meeting)
{
	AUTO_FREE char *folder = folder_path();
	AUTO_FREE char *path = text_format("%s/%016" PRIx64, folder, hash_data(name, strlen(name)));
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	AUTO_CLOSE int lock = -1;

	if (strlen(path) >= sizeof address.sun_path)
		return error_advise(error_new("the path %s is too long for a socket", folder),
				    REMEDY);
	memcpy(address.sun_path, path, strlen(path));
	TRY(lock_folder(folder, &lock));
	*meeting = (struct meeting){ socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0),
				     .path = name_of(path) };

	struct error *error = connect_or_listen(meeting, &address);

	if (error)
		close_at(&meeting->socket);
	return error;
}

int meeting_visit(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const int channel = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	strncpy(address.sun_path, path, sizeof address.sun_path - 1);
	if (connect(channel, (const struct sockaddr *)&address, sizeof address) == 0 &&
	    is_own_user(channel))
		return channel;
	close(channel);
	return -1;
}

int meeting_admit(const struct meeting *meeting)
{
	int guest;

	while ((guest = accept4(meeting->socket, NULL, NULL, SOCK_CLOEXEC)) >= 0 &&
	       !is_own_user(guest))
		close(guest);
	return guest;
}

void meeting_close(struct meeting *meeting)
{
	if (meeting->socket >= 0)
		unlink(meeting->path);
	close_at(&meeting->socket);
	meeting->socket = -1;
}
