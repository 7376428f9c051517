package dev.deadheat.testing;

import java.nio.file.Path;

/** Small programs written inside a test. */
public final class Snippets {
  /** Gives {@code both(f, g)}, which runs two functions in threads of their own, and joins them. */
  private static final String PRELUDE =
      """
      #include <assert.h>
      #include <fcntl.h>
      #include <pthread.h>
      #include <signal.h>
      #include <stdio.h>
      #include <stdlib.h>
      #include <string.h>
      #include <unistd.h>
      static void *call(void *function) { ((void (*)(void))function)(); return NULL; }
      void nothing(void) {}
      void both(void (*f)(void), void (*g)(void)) {
          pthread_t a, b;
          pthread_create(&a, NULL, call, f);
          pthread_create(&b, NULL, call, g);
          pthread_join(a, NULL);
          pthread_join(b, NULL);
      }
      """;

  /** Gives {@code race()}, which crashes in one order. */
  public static final String RACE =
      """
      int target, *pointer = &target;
      void use(void) { if (pointer) ++*pointer; }
      void clear(void) { pointer = NULL; }
      void race(void) { both(use, clear); }
      """;

  private Snippets() {}

  public static Path source(Shell shell, String code) {
    return shell.write("program.c", PRELUDE + code);
  }

  public static Path build(Shell shell, String code, Object... flags) {
    Path program = shell.directory().resolve("program");
    shell.run(Shell.CC, "-g", "-pthread", source(shell, code), flags, "-o", program).expect(0);
    return program;
  }
}
