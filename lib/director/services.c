/* Names the services. */
#include "lib/director/hub_state.h"

#include <inttypes.h>
#include <limits.h>

/* The search and the fit take longer with each, and nobody reads a longer list. Past the first
 * limit, more of one program share a name; past the second, all do. */
enum { MOST_TOLD_APART = 16, MOST_SERVICES = 48 };

static struct service *find_service(const struct hub *hub, const char *name)
{
	EACH (service, &hub->services)
		if ((*service)->name == name)
			return *service;
	return NULL;
}

static bool is_restart(const struct service *service, const struct hello *hello)
{
	const struct hello *before = &service->hello;

	return service->living == 0 && !before->service && before->command == hello->command &&
	       before->host == hello->host && before->rank == hello->rank;
}

static bool is_here(const struct hello *hello)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof host - 1);
	return strcmp(host, hello->host) == 0;
}

/* The caller frees it. */
static char *natural_name(const struct hub *hub, const struct hello *hello)
{
	if (hub->services.count >= MOST_TOLD_APART)
		return text_format("other-%s", hello->ranks ? "ranks" : hello->program);
	if (hello->ranks)
		return text_format("rank-%" PRIu64, hello->rank);
	return is_here(hello) ? copy_string(hello->program) :
				text_format("%s@%.*s", hello->program,
					    (int)strcspn(hello->host, "."), hello->host);
}

static const char *choose_name(const struct hub *hub, const struct hello *hello)
{
	if (hello->service)
		return hello->service;
	EACH (service, &hub->services)
		if (is_restart(*service, hello))
			return (*service)->name;

	AUTO_FREE char *natural = natural_name(hub, hello);
	const char *name = name_of(natural);

	for (int number = 2; find_service(hub, name) && hub->services.count < MOST_TOLD_APART;
	     number++) {
		AUTO_FREE char *numbered = text_format("%s-%d", natural, number);

		name = name_of(numbered);
	}
	return name;
}

struct service *services_assign(struct hub *hub, const struct hello *hello)
{
	const char *name = choose_name(hub, hello);

	if (!find_service(hub, name) && hub->services.count >= MOST_SERVICES)
		name = name_of("others");

	struct service *service = find_service(hub, name);

	if (!service) {
		service = *PUSH(&hub->services, NEW(struct service));
		*service = (struct service){ name, *hello, .is_here = is_here(hello) };
	}
	return service;
}
