package dev.deadheat.oracle;

import java.util.List;
import java.util.SplittableRandom;

/** The ways in which C waits. To the model, all of one kind are the same. */
final class TimeIdioms {
  /** Nothing here touches memory that the model knows. */
  static final String PRELUDE =
      """
      #include <sched.h>
      #include <time.h>
      #include <unistd.h>
      long all_polls, beats;
      __thread volatile long own_polls;
      pthread_mutex_t beat_lock = PTHREAD_MUTEX_INITIALIZER;
      struct timespec *deadline(struct timespec *at, long ms) {
        clock_gettime(CLOCK_REALTIME, at);
        long ns = at->tv_nsec + ms * 1000000;
        at->tv_sec += ns / 1000000000;
        at->tv_nsec = ns % 1000000000;
        return at;
      }
      #define AFTER(ms) deadline(&(struct timespec){0}, ms)
      """;

  private static final List<String> NAPS =
      List.of(
          "sleep(0);",
          "usleep(0);",
          "usleep(1);",
          "usleep(1000);",
          "nanosleep(&(struct timespec){0, 50000}, 0);",
          "sched_yield();");

  private static final List<String> BUSY_POLLS =
      List.of(
          "",
          "__builtin_ia32_pause();",
          "own_polls++;",
          "own_polls = 1;",
          "__atomic_fetch_add(&all_polls, 1, SC);",
          "if (++own_polls % 100 == 0) sched_yield();",
          "if (++own_polls > 20) usleep(100);");

  private static final List<String> BEATS =
      List.of(
          "sleep(1);",
          "usleep(100000);",
          "usleep(1000); beats++;",
          "pthread_mutex_lock(&beat_lock); beats++; pthread_mutex_unlock(&beat_lock);"
              + " usleep(10000);");

  private final SplittableRandom random;

  TimeIdioms(SplittableRandom random) {
    this.random = random;
  }

  String nap() {
    return any(NAPS);
  }

  String betweenPolls() {
    return any(random.nextBoolean() ? NAPS : BUSY_POLLS);
  }

  String deadline() {
    return "AFTER(%d)".formatted(any(List.of(0, 1, 20, 2000)));
  }

  String heartbeat() {
    return "void *heartbeat(void *unused) { for (;;) { %s } }".formatted(any(BEATS));
  }

  private <T> T any(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
