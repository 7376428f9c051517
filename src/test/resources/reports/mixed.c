/* A crash, a race that does no harm, and a hand-off that ThreadSanitizer takes for a race. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int value, *pointer = &value;
long visits, parcel, received;
int channel[2];

void use(void) {
  if (pointer)
    ++*pointer;
}

void clear(void) { pointer = NULL; }

void visit(void) { visits = 1; }

/* ThreadSanitizer does not see raw system calls, and so misses the order that the pipe gives. */
void *first(void *unused) {
  use();
  visit();
  parcel = 42;
  syscall(SYS_write, channel[1], "x", 1);
  return unused;
}

void *second(void *unused) {
  char byte;
  if (getenv("PATIENT"))
    usleep(100000);
  clear();
  visit();
  syscall(SYS_read, channel[0], &byte, 1);
  received = parcel;
  return unused;
}

int main(void) {
  pthread_t a, b;
  if (pipe(channel))
    return 1;
  pthread_create(&a, NULL, first, NULL);
  pthread_create(&b, NULL, second, NULL);
  pthread_join(a, NULL);
  return pthread_join(b, NULL);
}
