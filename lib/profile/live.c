#include "lib/profile/live.h"

#include "lib/profile/profile.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { PATIENCE_MILLISECONDS = 2000, MOST_VIEWERS = 16 };

static int open_socket(const char *run, struct sockaddr_un *address)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	snprintf(address->sun_path + 1, sizeof address->sun_path - 1, "coz-run-%.*s", RUN_ID_SIZE,
		 run);
	return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

int live_listen(const char *run)
{
	struct sockaddr_un address;
	const int listener = open_socket(run, &address);

	if (listener < 0 || (bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
			     listen(listener, MOST_VIEWERS) == 0))
		return listener;
	close(listener);
	return -1;
}

int live_accept(int listener)
{
	/* An accept in vain starts an RCU grace period, which slows a program that often wakes a
	 * core. */
	if (poll(&(struct pollfd){ listener, POLLIN, 0 }, 1, 0) <= 0)
		return -1;

	const int viewer = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	struct ucred peer;
	socklen_t size = sizeof peer;

	/* Another user could fill the disk by asking. */
	if (viewer < 0 || (getsockopt(viewer, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
			   (peer.uid == geteuid() || peer.uid == 0)))
		return viewer;
	close(viewer);
	return -1;
}

bool live_refresh(const char *run)
{
	struct sockaddr_un address;
	AUTO_CLOSE const int channel = open_socket(run, &address);

	if (channel < 0 || connect(channel, (struct sockaddr *)&address, sizeof address) != 0)
		return false;
	poll(&(struct pollfd){ channel, POLLIN, 0 }, 1, PATIENCE_MILLISECONDS);
	return true;
}
