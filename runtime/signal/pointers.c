#include "runtime/signal/pointers.h"

#include "runtime/signal/guarded.h"
#include "runtime/signal/handler.h"
#include "runtime/signal/memory.h"
#include "runtime/signal/state.h"

#include <errno.h>
#include <sys/uio.h>

enum { KNOWN_PAGES = 16384, WORD = sizeof(uint64_t) };

/* Each has been readable. */
static _Atomic uintptr_t known_pages[KNOWN_PAGES];
static atomic_bool has_lost_handlers;

__attribute__((no_sanitize("address"))) uint64_t pointer_load(uint64_t address, uint64_t size)
{
	union {
		uint8_t byte;
		uint16_t half;
		uint32_t word;
		uint64_t whole;
	} __attribute__((packed)) const volatile *at = (const volatile void *)address;

	return size == 1 ? at->byte : size == 2 ? at->half : size == 4 ? at->word : at->whole;
}

static bool read_through_kernel(uint64_t address, uint64_t size, bool is_alone, uint64_t *value)
{
	if (!is_alone) {
		const struct iovec to = { value, size }, from = { (void *)address, size };

		*value = 0;

		const long copied =
			SYSCALL(process_vm_readv, SYSCALL(gettid, 0), &to, 1, &from, 1, 0);

		if (copied != -EPERM && copied != -ENOSYS)
			return copied == (long)size;
	}
	if (!memory_is_readable(&(struct memory_reader){ 0 }, address, size))
		return false;
	*value = pointer_load(address, size);
	return true;
}

static bool is_handled_by_us(int number)
{
	struct kernel_action action;

	action.handler = NULL;
	SYSCALL(rt_sigaction, number, 0, &action, sizeof action.mask);
	return action.handler == handle_fault;
}

void pointers_distrust_handlers(void)
{
	has_lost_handlers = true;
}

/* A program may set a handler, or a mask, round our wrappers. So each sample brings another look.
 */
static bool faults_are_caught(struct thread *thread)
{
	const uint32_t look = thread->signals | UINT32_C(1) << 31;
	uint64_t blocked = 0;

	if ((runtime.signals & MEMORY_FAULTS) != MEMORY_FAULTS || LOAD(has_lost_handlers) ||
	    runtime.is_confined)
		return false;
	if (thread->faults_checked == look)
		return true;
	SYSCALL(rt_sigprocmask, SIG_BLOCK, 0, &blocked, sizeof blocked);
	if ((blocked & MEMORY_FAULTS) || !is_handled_by_us(SIGSEGV) || !is_handled_by_us(SIGBUS)) {
		pointers_distrust_handlers();
		return false;
	}
	thread->faults_checked = look;
	return true;
}

bool pointer_follow(uint64_t address, uint64_t size, bool is_alone, uint64_t *value)
{
	const uintptr_t page = address / SMALLEST_PAGE, offset = address % WORD;
	_Atomic uintptr_t *known = &known_pages[page % KNOWN_PAGES];

	if (page == 0)
		return false;
	if (HOST_IS_BARE || !this_thread || offset + size > WORD || !faults_are_caught(this_thread))
		return read_through_kernel(address, size, is_alone, value);
	if (LOAD(*known) == page && guarded_load((const uint64_t *)(address - offset), value)) {
		*value = *value << 8 * (WORD - size - offset) >> 8 * (WORD - size);
		return true;
	}

	const bool is_readable = read_through_kernel(address, size, is_alone, value);

	STORE(*known, is_readable ? page : 0);
	return is_readable;
}
