/* slow_network DELAY PID...
 *
 * Gives the network namespace of each process a device `slow`, and carries packets between them,
 * each after DELAY microseconds. The last byte of an address counts the namespaces from 1.
 */
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

enum { MOST_DEVICES = 8, PACKETS = 4096, LONGEST_PACKET = 1500, LAST_BYTE_OF_DESTINATION = 19 };

static struct packet {
	int64_t due;
	ssize_t size;
	unsigned char bytes[LONGEST_PACKET];
} packets[PACKETS];
static uint64_t first, last;
static struct pollfd devices[MOST_DEVICES];
static int count;

static int64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static int open_device(const char *pid)
{
	struct ifreq request = { .ifr_name = "slow", .ifr_flags = IFF_TUN | IFF_NO_PI };
	char path[64];

	snprintf(path, sizeof path, "/proc/%s/ns/net", pid);

	const int device =
		setns(open(path, O_RDONLY), CLONE_NEWNET) == 0 ? open("/dev/net/tun", O_RDWR) : -1;

	if (ioctl(device, TUNSETIFF, &request) != 0) {
		perror(path);
		exit(1);
	}
	return device;
}

/* Returns how long it is until more is due. */
static int64_t deliver(void)
{
	for (; first < last; first++) {
		const struct packet *packet = &packets[first % PACKETS];
		const int to = packet->bytes[LAST_BYTE_OF_DESTINATION] - 1;
		const int64_t wait = packet->due - now();

		if (wait > 0)
			return wait;
		if (packet->bytes[0] >> 4 == 4 && to >= 0 && to < count &&
		    write(devices[to].fd, packet->bytes, packet->size) < 0)
			perror("write");
	}
	return 999999999;
}

int main(int argc, char **argv)
{
	if (argc < 3 || argc - 2 > MOST_DEVICES)
		return 2;

	const int64_t delay = 1000 * strtoll(argv[1], NULL, 10);

	for (; count < argc - 2; count++)
		devices[count] = (struct pollfd){ open_device(argv[count + 2]), POLLIN, 0 };
	/* A real network does not wait for a core. */
	sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ .sched_priority = 1 });
	puts("ready");
	fflush(stdout);
	for (;;) {
		ppoll(devices, count, &(struct timespec){ 0, deliver() }, NULL);
		for (int i = 0; i < count; i++) {
			struct packet *packet = &packets[last % PACKETS];

			if (!devices[i].revents)
				continue;
			packet->due = now() + delay;
			packet->size = read(devices[i].fd, packet->bytes, LONGEST_PACKET);
			if (packet->size < 0)
				return 1;
			last += last - first < PACKETS - 1;
		}
	}
}
