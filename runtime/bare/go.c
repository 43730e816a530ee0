/* Go's stacks, and its scheduler.
 *
 * Delay is kept for each thread, as for a core on which goroutines take turns. Each turn is a step,
 * known by the goroutine's stack. A goroutine that is made ready carries its waker's stamp to
 * whichever thread runs it, and a thread that has looked for work meanwhile has waited for that. */
#include "runtime/bare/bare.h"

#include "runtime/clock/steps.h"
#include "runtime/clock/waits.h"
#include "runtime/signal/memory.h"

#include <sys/mman.h>

/* How a goroutine's record begins, in every version that lib/symbols/go_versions.c lists. None is
 * ever freed. */
struct goroutine {
	uintptr_t stack_low, stack_high;
	uintptr_t others[5];
	uintptr_t sp, pc; /* where it will go on */
};

struct frame {
	uintptr_t caller, return_address;
};

enum { SCHEDULERS = 1024, LEAVERS = 1024, KNOWN_STACKS = 4096, FRAMES_IN_A_SITE = 10 };

uintptr_t go_stacks;
static _Atomic(struct thread *) by_scheduler[SCHEDULERS];

bool go_prepare(void)
{
	const long stacks =
		SYSCALL(mmap, 0, (size_t)GO_STACKS * GO_STACK_SIZE, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);

	go_stacks = stacks;
	return stacks > 0;
}

/* A new thread may have the record of one that has ended. */
void go_forget_schedulers(void)
{
	for (int i = 0; i < SCHEDULERS; i++)
		STORE(by_scheduler[i], NULL);
}

struct text {
	const struct coz_row *rows;
	uint32_t count, module;
	uintptr_t bias, begin, size;
	bool spoils_frames;
};

static struct text find_text(void)
{
	const struct coz_loaded_module *executable = &runtime.modules[0];
	const struct coz_guide *guide = guide_of(executable->module, true);

	return guide ? (struct text){ guide_rows(guide),
				      guide->row_count,
				      executable->module,
				      executable->bias,
				      executable->bias + guide->base,
				      guide->size,
				      guide->spoils_frames } :
		       (struct text){ 0 };
}

/* NULL outside Go's code. */
static const struct coz_row *row_at(const struct text *text, uintptr_t pc)
{
	return pc - text->begin < text->size ?
		       row_find(text->rows, text->count, (intptr_t)(pc - text->begin)) :
		       NULL;
}

static uintptr_t function_of(const struct text *text, const struct coz_row *row)
{
	while (row > text->rows && !(row->value & COZ_GO_FIRST))
		row--;
	return text->begin + row->code;
}

static uintptr_t frame_size(const struct coz_row *row)
{
	return (uint32_t)row->value >> COZ_GO_FLAG_BITS;
}

static bool read_frame(const struct text *text, const struct coz_row *row, uintptr_t at,
		       struct memory_reader *memory, struct frame *frame)
{
	if (at % sizeof at || !memory_is_readable(memory, at, sizeof *frame))
		return false;
	*frame = *(const struct frame *)at;
	if (text->spoils_frames)
		frame->caller = arch_go_mend(frame->caller, at, frame_size(row));
	return true;
}

/* Only an interrupted function may lack its frame. If it has one, the return address is left 0. */
static struct frame interrupted_frame(const struct text *text, const struct coz_row *row,
				      const struct registers *registers,
				      struct memory_reader *memory)
{
	const uintptr_t size = frame_size(row), pointer = registers->value[ARCH_FP];
	const uintptr_t own = arch_go_frame(registers->value[ARCH_SP], size);
	const uintptr_t mended = text->spoils_frames ? arch_go_mend(pointer, own, 0) : pointer;
	const uintptr_t address =
		size && pointer == own ? 0 : arch_go_return(registers, size, memory);
	struct frame saved;

	/* It has changed stacks since it made its frame, or its caller has made one for it. */
	if (address && pointer == mended && read_frame(text, row, pointer, memory, &saved) &&
	    saved.return_address == address)
		return (struct frame){ .caller = pointer };
	return (struct frame){ mended, size && mended == own ? 0 : address };
}

enum walk_end go_walk(struct registers *registers, bool is_interrupted, struct place_stack *stack)
{
	const struct text text = find_text();
	struct memory_reader memory = { 0 };
	uintptr_t pc = registers->value[ARCH_PC] - !is_interrupted;
	struct frame frame = { .caller = registers->value[ARCH_FP] };
	const struct coz_row *row = row_at(&text, pc), *outermost = row;
	struct thread *thread = row ? this_thread : NULL;

	if (!row)
		return WALK_NOT_BEGUN;
	if (is_interrupted)
		frame = interrupted_frame(&text, row, registers, &memory);
	do {
		stack->places[stack->depth++] = coz_place_make(text.module, pc - text.bias);
		outermost = row;
		if (!row_at(&text, frame.return_address) &&
		    !read_frame(&text, row, frame.caller, &memory, &frame))
			break;
		pc = frame.return_address - 1;
		frame.return_address = 0;
	} while (stack->depth < COZ_MAX_FRAMES && !(row->value & COZ_GO_ROOT) &&
		 (row = row_at(&text, pc)) && !(row->value & COZ_GO_ROOT));
	if (thread)
		thread->origin = function_of(&text, outermost);
	return WALK_ENDED;
}

static bool is_on_stack_of(uintptr_t goroutine, uintptr_t frame)
{
	const struct goroutine *record = (const void *)goroutine;

	return record && frame % sizeof frame == 0 && frame >= record->stack_low &&
	       frame + sizeof(struct frame) <= record->stack_high;
}

/* NULL past the stacks that are known to be there. */
static const struct frame *frame_at(const struct thread *thread, uintptr_t frame)
{
	return is_on_stack_of(thread->host.goroutine, frame) ? (const struct frame *)frame : NULL;
}

/* The innermost call in the main module. A goroutine that was preempted may be anywhere, so its
 * step is known by its first function. */
static uintptr_t name_site(const struct thread *thread, uintptr_t address, uintptr_t first,
			   uint64_t hash)
{
	const struct text text = find_text();
	const struct frame *frame = frame_at(thread, first);
	uintptr_t own = 0, outermost = address;
	bool was_preempted = false;

	for (int depth = 0; frame && depth < COZ_MAX_FRAMES; depth++) {
		const struct coz_row *row = row_at(&text, frame->return_address - 1);

		if (!row || (row->value & COZ_GO_ROOT))
			break;
		was_preempted |= row->value & COZ_GO_INTERRUPTS;
		own = own ?: row->value & COZ_GO_OWN ? frame->return_address : 0;
		outermost = function_of(&text, row) + 1;
		frame = frame_at(thread, frame->caller);
	}
	return was_preempted ? site_make(outermost, 0) : site_make(own ?: outermost, hash >> 32);
}

/* A goroutine wakes others on the scheduler's stack. Its steps must differ from theirs even so. */
static uintptr_t past_scheduler(const struct thread *thread, uintptr_t frame)
{
	enum { MOST_FRAMES = 16 };

	for (int depth = 0; depth < MOST_FRAMES && is_on_stack_of(thread->host.scheduler, frame);
	     depth++)
		frame = ((const struct frame *)frame)->caller;
	return frame;
}

uintptr_t go_site(const struct thread *thread, uintptr_t address, uintptr_t innermost)
{
	/* A race here only mislabels a step. */
	static struct {
		_Atomic uint64_t hash, site;
	} known[KNOWN_STACKS];
	const uintptr_t first = thread->host.is_scheduling ? 0 : past_scheduler(thread, innermost);
	const struct frame *frame = frame_at(thread, first);
	uint64_t hash = hash_mix(0, address);

	for (int depth = 0; frame && depth < FRAMES_IN_A_SITE; depth++) {
		hash = hash_mix(hash, frame->return_address);
		frame = frame_at(thread, frame->caller);
	}
	if (LOAD(known[hash % KNOWN_STACKS].hash) != hash) {
		STORE(known[hash % KNOWN_STACKS].site, name_site(thread, address, first, hash));
		STORE(known[hash % KNOWN_STACKS].hash, hash);
	}
	return LOAD(known[hash % KNOWN_STACKS].site) ?: SITE_UNKNOWN;
}

void go_note_idling(struct thread *thread, uint64_t key)
{
	if (thread->host.is_scheduling)
		wait_note_idling(thread, key);
}

struct thread *go_thread_at(const struct visit *visit)
{
	const uintptr_t scheduler = visit->registers[VISIT_GOROUTINE];
	struct thread *thread = LOAD(by_scheduler[hash_mix(0, scheduler) % SCHEDULERS]);

	return thread && thread->host.scheduler == scheduler &&
			       is_on_stack_of(scheduler, visit->registers[COZ_REGISTER_SP]) ?
		       thread :
		       NULL;
}

bool go_tap_quickly(const struct visit *visit, enum coz_tap tap)
{
	struct thread *thread = go_thread_at(visit);

	if (!thread)
		return runtime.signals && controller_lives();
	if (tap == COZ_TAP_EXECUTE)
		thread->host.goroutine = visit->registers[VISIT_GO_ARGUMENT];
	if (if_timed(thread) && LOAD(runtime.shared->delay) >= thread->haste_limit)
		return true;
	thread->host.is_scheduling = false;
	return false;
}

static uintptr_t site_of_turn(const struct thread *thread)
{
	/* Nearly all go on in one function, whose frame is worth remembering. */
	static _Atomic uint64_t last;
	enum { ADDRESS_BITS = 48 };
	const struct goroutine *goroutine = (const void *)thread->host.goroutine;
	uint64_t known = LOAD(last);

	if (known % (UINT64_C(1) << ADDRESS_BITS) != goroutine->pc) {
		const struct text text = find_text();
		const struct coz_row *row = row_at(&text, goroutine->pc);

		if (!row || !frame_size(row) || frame_size(row) > UINT16_MAX)
			return site_make(goroutine->pc + 1, 0);
		STORE(last, known = frame_size(row) << ADDRESS_BITS | goroutine->pc);
	}
	return go_site(thread, goroutine->pc, arch_go_frame(goroutine->sp, known >> ADDRESS_BITS));
}

/* A goroutine is parked before its thread pays for its turn. Another thread could take it up
 * meanwhile, and it would be rid of the debt. */
static _Atomic uintptr_t *leaver(uintptr_t goroutine)
{
	static _Atomic uintptr_t leavers[LEAVERS];

	return &leavers[hash_mix(0, goroutine) % LEAVERS];
}

static void end_turn(struct thread *thread, uintptr_t site)
{
	_Atomic uintptr_t *mark = is_pausing() ? leaver(thread->host.goroutine) : NULL;

	if (mark)
		STORE(*mark, thread->host.goroutine);
	go_note_idling(thread, 0);
	wait_wake(thread, site, 0);
	if (mark)
		STORE(*mark, 0);
	thread->host.is_scheduling = true;
}

static void begin_turn(struct thread *thread)
{
	const uintptr_t goroutine = thread->host.goroutine;
	uint64_t key = goroutine;

	if (LOAD(*leaver(goroutine)) == goroutine) {
		const uint64_t give_up = wall_time() + LONGEST_PAUSE;

		while (LOAD(*leaver(goroutine)) == goroutine && wall_time() < give_up)
			arch_relax();
		key = 0;
	}
	go_note_idling(thread, key);
	thread->host.is_scheduling = false;
	wait_wake(thread, site_of_turn(thread), 0);
}

void go_tap(struct thread *thread, const struct tapped *tapped, enum coz_tap tap)
{
	const uint64_t *registers = tapped->visit->registers;
	const uint64_t goroutine = registers[VISIT_GO_ARGUMENT];

	thread->host.scheduler = registers[VISIT_GOROUTINE];
	STORE(by_scheduler[hash_mix(0, thread->host.scheduler) % SCHEDULERS], thread);
	if (tap == COZ_TAP_EXECUTE)
		thread->host.goroutine = goroutine;
	if (!if_timed(thread))
		return;
	if (tap == COZ_TAP_SCHEDULE) {
		end_turn(thread, site_make(tapped->address + 1, 0));
	} else if (tap == COZ_TAP_EXECUTE) {
		begin_turn(thread);
	} else {
		go_note_idling(thread, 0);
		wait_wake(thread, go_site(thread, tapped->address + 1, registers[VISIT_FRAME]),
			  goroutine);
	}
}
