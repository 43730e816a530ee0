#include "lib/arch/architecture.h"

#include "runtime/abi.h"

extern const struct architecture x86_64_architecture, aarch64_architecture;

static const struct architecture *const all[] = { &x86_64_architecture, &aarch64_architecture };

static const struct architecture *find(const char *name, unsigned machine)
{
	for (size_t i = 0; i < COUNT_OF(all); i++)
		if (all[i]->machine == machine || strcmp(all[i]->name, name) == 0)
			return all[i];
	return NULL;
}

const struct architecture *architecture_named(const char *name)
{
	return find(name, EM_NONE);
}

const struct architecture *architecture_of(struct module *module)
{
	return find("", module_machine(module));
}

const struct architecture *architecture_native(void)
{
	return find("", COZ_MACHINE);
}
