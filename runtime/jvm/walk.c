/* A thread can be interrupted halfway into or out of a frame. So the first step is a guess, which
 * holds if the walk from there reaches the JVM's call into Java. */
#include "runtime/jvm/walk.h"

#include "runtime/jvm/cache.h"
#include "runtime/jvm/compiled.h"
#include "runtime/jvm/frames.h"
#include "runtime/jvm/layout.h"
#include "runtime/jvm/loops.h"
#include "runtime/jvm/methods.h"
#include "runtime/jvm/probe.h"
#include "runtime/signal/memory.h"

enum { WORD = sizeof(uintptr_t), MOST_WORDS_SEARCHED = 96 };

enum { CACHED_CALLS = 1 << 10, MOST_CACHED_PLACES = 14, RECENT_CALLS = 16 };

/* What a return address in compiled code stands for. */
union call {
	struct {
		uint32_t frame_size, count;
		coz_place places[MOST_CACHED_PLACES];
	};
	uint64_t words[1 + MOST_CACHED_PLACES];
};

static _Atomic uint64_t calls[CACHED_CALLS][2 + MOST_CACHED_PLACES] COZ_OWN_LINE;
/* The entries of the last walk. The next one is likely to need them. */
static _Atomic uint16_t recent_calls[RECENT_CALLS];

struct frame {
	uintptr_t pc, sp, fp;
};

struct walk {
	struct place_stack *stack;
	struct memory_reader memory;
	struct frame native; /* the caller beyond, if there is one */
	uintptr_t link;	     /* what the link register held at an interruption, or 0 */
	uint32_t call_count;
};

/* 0 if it cannot be read. */
static uintptr_t word_at(struct walk *walk, uintptr_t address, int slot)
{
	uint64_t word = 0;

	memory_read_word(&walk->memory, address + (intptr_t)slot * WORD, &word);
	return word;
}

static bool add_place(struct walk *walk, coz_place place)
{
	struct place_stack *stack = walk->stack;

	if (place != NO_PLACE && place != HIDDEN_PLACE && stack->depth < COZ_MAX_FRAMES)
		stack->places[stack->depth++] = place;
	return place != NO_PLACE;
}

static bool is_interpreter(uintptr_t pc)
{
	return pc >= layout.interpreter_begin && pc < layout.interpreter_end;
}

static bool has_frame_pointer(struct frame frame)
{
	return frame.fp - frame.sp < LARGEST_FRAME && frame.fp % WORD == 0;
}

/* For a frame that ends at `sp`, with the return address and then the frame pointer below that. */
static struct frame caller_above(struct walk *walk, uintptr_t sp)
{
	return (struct frame){ arch_plain_address(word_at(walk, sp, -1)), sp,
			       word_at(walk, sp, -2) };
}

static struct frame caller_by_pointer(struct walk *walk, struct frame frame)
{
	return caller_above(walk, frame.fp + 2 * WORD);
}

/* The innermost frame has the address of its bytecode in a register, and others pass 0. */
static bool pass_interpreted(struct walk *walk, struct frame *frame, uintptr_t bytecode)
{
	if (!has_frame_pointer(*frame))
		return false;

	const uintptr_t method = word_at(walk, frame->fp, SLOT_METHOD);
	struct frame caller = caller_by_pointer(walk, *frame);

	/* The interpreter may keep its stack pointer far below what it uses, and below its callee.
	 */
	if (!is_interpreter(caller.pc))
		caller.sp = word_at(walk, frame->fp, SLOT_CALLER_SP);
	if (caller.sp - frame->fp >= LARGEST_FRAME || caller.sp <= frame->fp ||
	    !((bytecode > UINT16_MAX && add_place(walk, method_place(method, bytecode))) ||
	      add_place(walk,
			method_place(method, word_at(walk, frame->fp, HOTSPOT_BYTECODE_SLOT)))))
		return false;
	*frame = caller;
	return true;
}

/* What is known of one instruction of a blob. Either may be NULL. */
struct instruction {
	const struct compiled *compiled;
	const struct scope *scope;
};

static struct instruction add_compiled(struct walk *walk, const struct blob *blob, uintptr_t pc)
{
	const struct compiled *compiled = compiled_find(blob);
	const struct scope *innermost = compiled ? compiled_scope(compiled, pc) : NULL;

	if (!innermost && (compiled || blob_name_has(blob, "nmethod")))
		add_place(walk, method_place(blob_method(blob), 0));
	for (const struct scope *scope = innermost; scope; scope = scope_caller(scope))
		add_place(walk, method_place(scope->method, scope->index));
	return (struct instruction){ compiled, innermost };
}

/* Returns the size of the frame, or 0 if it has none that is fixed. */
static uint32_t add_call(struct walk *walk, uintptr_t pc)
{
	struct place_stack *stack = walk->stack;
	const uint64_t key = hash_mix(compiled_epoch(), pc);
	_Atomic uint64_t *entry = calls[key % CACHED_CALLS];
	const uint32_t depth = stack->depth;
	union call call;

	STORE(recent_calls[walk->call_count++ % RECENT_CALLS], key % CACHED_CALLS);
	if (cache_get(entry, key, call.words, 1 + MOST_CACHED_PLACES)) {
		for (uint32_t i = 0; i < smaller(call.count, MOST_CACHED_PLACES); i++)
			add_place(walk, call.places[i]);
		return call.frame_size;
	}

	const struct blob blob = blob_at(pc);

	if (blob.frame_size && add_compiled(walk, &blob, pc).compiled &&
	    stack->depth < COZ_MAX_FRAMES && stack->depth - depth <= MOST_CACHED_PLACES) {
		call.frame_size = blob.frame_size;
		for (call.count = 0; depth + call.count < stack->depth; call.count++)
			call.places[call.count] = stack->places[depth + call.count];
		cache_put(entry, key, call.words, 1 + MOST_CACHED_PLACES);
	}
	return blob.frame_size;
}

/* The rest of a virtual thread's stack is on the heap, behind such a stub. */
static bool is_continuation(uintptr_t pc)
{
	const struct blob blob = blob_at(pc);

	return blob.address && blob_name_has(&blob, "continuation");
}

/* The JVM's own frames at the root of a thread say nothing, so they are left out. */
static bool end_at_entry(struct walk *walk, struct frame frame)
{
	const uintptr_t wrapper = word_at(walk, frame.fp, HOTSPOT_CALL_WRAPPER_SLOT);

	if (!has_frame_pointer(frame) || wrapper - frame.fp >= LARGEST_FRAME)
		return false;
	if (word_at(walk, wrapper + layout.wrapper_anchor + layout.anchor_sp, 0))
		walk->native = caller_by_pointer(walk, frame);
	return true;
}

static bool reaches_end(struct walk *walk, struct frame frame)
{
	for (int step = 0; step < 2 * COZ_MAX_FRAMES; step++) {
		if (walk->stack->depth == COZ_MAX_FRAMES)
			return true;
		if (frame.pc == layout.call_stub_return)
			return end_at_entry(walk, frame);
		if (is_interpreter(frame.pc)) {
			if (!pass_interpreted(walk, &frame, 0))
				return false;
			continue;
		}

		const uint32_t size = add_call(walk, frame.pc);

		if (size == 0)
			return is_continuation(frame.pc);
		frame = caller_above(walk, frame.sp + size);
	}
	return false;
}

static bool try_from(struct walk *walk, struct frame frame)
{
	const uint32_t depth = walk->stack->depth;

	if (reaches_end(walk, frame))
		return true;
	walk->stack->depth = depth;
	return false;
}

static bool try_guess(struct walk *walk, struct frame frame)
{
	return is_in_code_cache(frame.pc) && (is_interpreter(frame.pc) || follows_call(frame.pc)) &&
	       try_from(walk, frame);
}

/* Stubs push what they like, and some keep a frame pointer. */
static bool try_guesses(struct walk *walk, struct frame frame)
{
	if (walk->link && !is_interpreter(frame.pc) &&
	    try_guess(walk, (struct frame){ walk->link, frame.sp, frame.fp }))
		return true;
	for (uintptr_t sp = frame.sp + WORD; sp <= frame.sp + MOST_WORDS_SEARCHED * WORD;
	     sp += WORD) {
		const struct frame caller = caller_above(walk, sp);

		if (try_guess(walk, (struct frame){ caller.pc, sp, frame.fp }) ||
		    (sp > frame.sp + WORD && try_guess(walk, caller)))
			return true;
		if (sp == frame.sp + WORD && has_frame_pointer(frame) &&
		    try_guess(walk, caller_by_pointer(walk, frame)))
			return true;
	}
	return try_from(walk, (struct frame){ layout.interpreter_begin, frame.sp, frame.fp });
}

static struct frame likely_caller(struct walk *walk, const struct blob *blob, struct frame frame)
{
	const struct frame_shape shape = frame_shape_at(blob, frame.pc);
	const struct frame saved = caller_above(walk, frame.sp + shape.size);

	return (struct frame){ shape.has_link ? saved.pc : walk->link, saved.sp,
			       shape.has_pointer ? saved.fp : frame.fp };
}

/* Tells points.c which classes are worth compiling again, and which must be left alone. */
static void note_quality(struct instruction instruction)
{
	const struct compiled *compiled = instruction.compiled;
	const struct scope *scope = instruction.scope;
	struct java_class *class;

	if (!compiled)
		return;
	agent.compiled_samples++;
	if (scope)
		loops_note_sample(compiled->is_in_loop && !scope->caller ?
					  sampled_method_class(scope->method) :
					  NULL);
	for (; scope && compiled->is_coarse; scope = scope_caller(scope)) {
		if ((class = sampled_method_class(scope->method)) && !jar_is_jdk(class->jar)) {
			class->is_coarse = true;
			agent.coarse_samples++;
			return;
		}
	}
}

static bool walk_from_interruption(struct walk *walk, struct frame frame, uintptr_t bytecode)
{
	const uint32_t depth = walk->stack->depth;
	const struct blob blob = blob_at(frame.pc);
	struct frame caller = frame;

	if (is_interpreter(frame.pc)) {
		if (pass_interpreted(walk, &caller, bytecode) && try_from(walk, caller))
			return true;
		walk->stack->depth = depth;
	} else if (blob.address) {
		if (follows_pause(frame.pc))
			add_place(walk, spinning_place());
		note_quality(add_compiled(walk, &blob, frame.pc));
		if (blob.frame_size && try_from(walk, likely_caller(walk, &blob, frame)))
			return true;
	}
	return try_guesses(walk, frame);
}

static bool walk_from_call(struct walk *walk, struct frame frame)
{
	const struct blob blob = is_interpreter(frame.pc) ? (struct blob){ 0 } : blob_at(frame.pc);

	/* The JVM spins for a monitor in many ways, and most builds of it have no symbols. */
	if (blob.address && !compiled_find(&blob) &&
	    (blob_name_has(&blob, "monitor_locking") || blob_name_has(&blob, "monitorenter"))) {
		walk->stack->depth = 0;
		add_place(walk, spinning_place());
	}
	if (try_from(walk, frame))
		return true;
	/* Compiled code may have pushed registers before it called. */
	if (blob.address)
		add_compiled(walk, &blob, frame.pc);
	return try_guesses(walk, frame);
}

/* The time of a point is not the program's. */
static bool is_in_probe(const struct place_stack *stack)
{
	for (uint32_t i = 0; i < stack->depth; i++)
		if (stack->places[i] == COZ_PLACE_TRAMPOLINE)
			return true;
	return false;
}

/* Each entry leads to the next, so the walk would wait for them one by one. */
static void prefetch_recent_calls(void)
{
	for (int i = 0; i < RECENT_CALLS; i++) {
		const _Atomic uint64_t *entry = calls[LOAD(recent_calls[i])];

		__builtin_prefetch(entry);
		__builtin_prefetch(entry + MOST_CACHED_PLACES);
	}
}

enum walk_end walk_java(struct registers *registers, bool is_interrupted, struct place_stack *stack)
{
	uint64_t *value = registers->value;
	const struct frame frame = { value[ARCH_PC], value[ARCH_SP], value[ARCH_FP] };
	struct walk walk = { .stack = stack };

	if (!is_in_code_cache(frame.pc))
		return WALK_NOT_BEGUN;
	if (is_interrupted && arch_plain_address(value[ARCH_LINK]) != frame.pc)
		walk.link = arch_plain_address(value[ARCH_LINK]);
	prefetch_recent_calls();
	compiled_begin_reading();

	const bool is_whole =
		is_interrupted ? walk_from_interruption(&walk, frame, value[HOTSPOT_BYTECODE]) :
				 walk_from_call(&walk, frame);

	compiled_end_reading();
	if (!is_whole)
		add_place(&walk, coz_place_make(0, 0));
	else if (frame.pc != layout.call_stub_return)
		probe_note_thread(value[HOTSPOT_THREAD]);
	if (is_in_probe(stack)) {
		stack->places[0] = COZ_PLACE_TRAMPOLINE;
		stack->depth = 1;
		return WALK_ENDED;
	}
	value[ARCH_LINK] = walk.native.pc;
	value[ARCH_PC] = walk.native.pc;
	value[ARCH_SP] = walk.native.sp;
	value[ARCH_FP] = walk.native.fp;
	return walk.native.pc ? WALK_GOES_ON : WALK_ENDED;
}
