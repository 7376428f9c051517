// malloc and its kin, served by the heap guard once a run has begun.
#pragma once

void allocator_prepare(void);
