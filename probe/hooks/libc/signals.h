// Signals. Fatal ones are reported; the program's handlers wait while their thread is in the probe.
#pragma once

void signals_prepare(void);
