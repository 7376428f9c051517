// Cancellation. glibc keeps the request and unwinds; the scheduler only ends the wait.
#pragma once

// Begins a call that is a cancellation point, outside the probe. It acts on a request even if the
// call would not have to wait.
void cancellation_point(void);

// The calling thread has begun to exit, after which glibc acts on no request.
void cancellation_end(void);
