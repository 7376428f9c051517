// Forks. The child comes under control as a process with one thread.
#pragma once

void forks_prepare(void);
