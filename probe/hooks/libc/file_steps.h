// Steps on paths and descriptors, which threads and processes share as they do memory.
//
// A file is known by the last part of its path. Two files of one name only cost the search a try,
// while no spelling of a path can hide a pair.
#pragma once

#include "state/thread.h"

// Each of these is for a thread outside the probe, and does nothing in one that is not controlled.

// Also notes that the call needs the path's folder, and may change a second path. Returns what
// file_note_opened takes.
uint32_t take_path_step(enum event_kind kind, const char *path, const char *second,
                        const char *call, uintptr_t pc);

// The kind is that of the step on the descriptor, or one on its file for a call that uses both.
void take_descriptor_step(enum event_kind kind, int descriptor, const char *call, uintptr_t pc);

// The descriptor is new. Its file is 0 if it has no path.
void file_note_opened(int descriptor, uint32_t file);
uint32_t file_of_path(const char *path);

// Whether the run has opened the descriptor's file so that it would be created.
void file_note_created(uint32_t file);
bool file_was_created(int descriptor);

// The call whose step was the last has failed with errno.
void file_note_error(void);

// The rest are for a thread inside the probe.
void step_on_descriptor(struct thread *thread, enum event_kind kind, int descriptor,
                        const char *call, uintptr_t pc);

// The thread's step also reads or writes the descriptor's file.
void record_file_of(struct thread *thread, enum event_kind kind, int descriptor);

// Earlier steps on this number were on another descriptor.
void record_fresh_descriptor(int descriptor);
