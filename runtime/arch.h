/* What the runtime needs of an architecture. Its folder supplies what is declared here, and its
 * arch.h the constants and what has to be inline. All is safe in a signal handler. */
#ifndef COZ_RUNTIME_ARCH_H
#define COZ_RUNTIME_ARCH_H

#include "runtime/abi.h"

#include <link.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <ucontext.h>

#if defined __x86_64__
#include "runtime/x86_64/arch.h"
#elif defined __aarch64__
#include "runtime/aarch64/arch.h"
#endif

/* Memory is readable in units of this at least. To change its protection, ask for the real size. */
enum { SMALLEST_PAGE = 4096 };

/* These return -errno on failure. Unlike libc's calls they leave errno alone, are no cancellation
 * point, and pass no wrapper. */
#define SYSCALL_(number, a, b, c, d, e, f, ...) \
	arch_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYSCALL(name, ...) SYSCALL_(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

/* In DWARF's numbering. */
struct registers {
	uint64_t value[ARCH_REGISTERS];
};

void arch_registers_from_signal(struct registers *out, const ucontext_t *context);
bool arch_returns_from_syscall(const ucontext_t *context);
/* Steps out of the code that has no unwind data, if it knows its kind. `*is_interrupted` tells
 * whether the pc is exact, and no return address: first of this frame, and then of the next. */
bool arch_step_without_cfi(struct registers *registers, bool *is_interrupted);

/* The memory is writable. Unless it `is_quiet`, other threads may be running it. */
void arch_write_code(uint8_t *site, const uint8_t *bytes, size_t size, bool is_quiet);
/* For code that nothing leads to yet. */
void arch_publish_code(uint8_t *code, size_t size);
/* What the loader gives to code with these GNU properties, besides PROT_READ and PROT_EXEC. */
int arch_code_protection(const uint8_t *properties, size_t size);

#endif
