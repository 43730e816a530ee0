/* Gives each file of code a number that is the same in every profiled process. */
#ifndef COZ_RUNTIME_MODULES_H
#define COZ_RUNTIME_MODULES_H

#include "runtime/abi.h"
#include "runtime/signal/eh_frame.h"

#include <link.h>
#include <stdbool.h>

/* Where a module lies. Its file's first byte is at `begin`. */
struct module_extent {
	uintptr_t begin, end;
	uintptr_t bias;
	const char *name; /* "" for the executable */
	struct frame_index frames;
};

/* The host has this one. */
bool module_find(uintptr_t address, struct module_extent *extent);

uintptr_t module_code_end(const struct module_extent *extent);
/* See arch_code_protection(). */
int module_code_protection(const struct module_extent *extent);

/* These return 0 if the table is full. */
uint32_t module_number(const struct module_extent *extent);
uint32_t module_of_classes(const char *path);

/* Tells the controller that this process has the module at `bias`. */
void module_announce(uint32_t number, uintptr_t bias);

/* The process's entry for a module, or NULL. */
struct coz_loaded_module *module_loaded(uint32_t number);
/* Shows the controller a change to an entry. */
void module_publish(const struct coz_loaded_module *loaded);
/* Whether that entry still describes what is mapped at `address`.
 * The caller keeps libraries from being unmapped meanwhile. */
bool module_is_at(const struct coz_loaded_module *loaded, uintptr_t address);
/* The place of an address that was in some module's code, or 0. It reads no module, since that
 * one may be being unloaded. */
coz_place module_place(uintptr_t address);

/* The executable has no name in the loader's list. */
void module_learn_executable(void);

#endif
