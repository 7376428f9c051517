// Duplicating and closing descriptors, and setting their flags.
#pragma once

#include "base/protocol.h"

// For each call that closes one, after its step.
void before_closing(int descriptor);

// Only a call that changes the flag can come too late for a fork.
enum event_kind kind_of_setting_close_on_exec(int descriptor);
