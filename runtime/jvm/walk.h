/* Walks through interpreted and compiled frames, and the stubs between them. */
#ifndef COZ_JVM_WALK_H
#define COZ_JVM_WALK_H

#include "runtime/agent.h"

/* A stack that cannot be followed to its end gets unknown code as its outermost frame. */
walker walk_java;

#endif
