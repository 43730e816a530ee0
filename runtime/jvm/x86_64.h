/* The shapes of HotSpot's frames and code on x86-64. Each `pc` here lies in a blob. */
#ifndef COZ_JVM_X86_64_H
#define COZ_JVM_X86_64_H

#include "runtime/jvm/blobs.h"

/* In DWARF's numbering. */
enum { REGISTER_BYTECODE = 13, REGISTER_THREAD = 15 };

/* In words from the frame pointer. */
enum {
	SLOT_CALLER_SP = -1, /* this and the next two are the interpreter's */
	SLOT_METHOD = -3,
	SLOT_BYTECODE = -8,
	SLOT_CALL_WRAPPER = -6, /* where the JVM calls into Java */
};

/* How much of its frame compiled code has. */
enum frame_state { FRAME_ABSENT, FRAME_POINTER_PUSHED, FRAME_POINTER_UNSAVED, FRAME_WHOLE };

enum frame_state frame_state_at(const struct blob *blob, uintptr_t pc);
bool follows_call(uintptr_t pc);
/* As Thread.onSpinWait() makes. */
bool follows_pause(uintptr_t pc);

#endif
