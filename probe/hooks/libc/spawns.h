// Starting programs. Each is given the two variables that bring the probe into it.
#pragma once

#define CHANNEL_VARIABLE "DEADHEAT_CHANNEL"

// Keeps the folder of the channel and the probe.
void spawns_prepare(const char *folder);

// Takes the variables out of this program's sight.
void spawns_hide_variables(void);

// The programs that this process starts get no probe.
void spawns_keep_probe_back(void);
