// Opening, duplicating and closing descriptors. These are no steps, but the model must know.
#pragma once

// For close, which is a step, and for the system call that it makes.
void before_closing(int descriptor);
