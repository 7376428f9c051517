package dev.deadheat.oracle;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * One program twice: as C, with one statement a line, and as each thread's steps, main first.
 *
 * @param hasHeartbeat whether one more thread, which touches nothing shared, sleeps in a loop for
 *     ever
 */
record Program(String source, List<List<Op>> threads, boolean hasHeartbeat) {
  static final int VARIABLES = 4;
  static final int MUTEXES = 2;

  // The model's cells. The variables come first.
  static final int FIRST_MUTEX = VARIABLES;
  static final int READ_WRITE_LOCK = FIRST_MUTEX + MUTEXES;
  static final int CONDITION = READ_WRITE_LOCK + 1;
  static final int SEMAPHORE = CONDITION + 1;
  static final int BLOCK = SEMAPHORE + 1;
  static final int CELLS = BLOCK + 1;

  /** The source with its lines numbered. */
  @Override
  public String toString() {
    List<String> lines = source.lines().toList();
    return IntStream.range(0, lines.size())
        .mapToObj(index -> "%3d %s%n".formatted(index + 1, lines.get(index)))
        .collect(Collectors.joining());
  }
}
