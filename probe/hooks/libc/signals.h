// Signals. Fatal ones are reported; the program's handlers wait while their thread is in the probe.
#pragma once

#include <stdbool.h>

// Whether the program has a handler of its own for it.
bool signal_is_handled(int number);
