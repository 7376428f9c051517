package dev.deadheat.binary.locks;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a call to one of the compilers' hooks stands for. Its first argument is the address. The
 * atomics are named as their hooks are.
 */
enum Hook {
  /** Announces an access or a call, which the code then makes itself. */
  NOTICE,
  LOAD,
  STORE,
  EXCHANGE,
  FETCH_ADD,
  FETCH_SUB,
  FETCH_OR,
  FETCH_AND,
  /** Takes the expected value, and returns the one that it found. */
  COMPARE_EXCHANGE_VAL,
  /** Takes the expected value by address, leaves the found one there, and says if they agree. */
  COMPARE_EXCHANGE_STRONG,
  COMPARE_EXCHANGE_WEAK,
  OTHER_UPDATE;

  private static final Pattern ATOMIC = Pattern.compile("__tsan_atomic(\\d+)_(\\w+)");

  /** Null if the import is no hook. */
  static @Nullable Hook named(String name) {
    Matcher atomic = ATOMIC.matcher(name);
    if (!atomic.matches()) {
      return name.startsWith("__tsan_") ? NOTICE : null;
    }
    String operation = atomic.group(2);
    // A 16-byte operand takes two registers, and no lock needs one.
    if (atomic.group(1).equals("128") && !operation.equals("load")) {
      return OTHER_UPDATE;
    }
    return Stream.of(values())
        .filter(hook -> hook.name().equalsIgnoreCase(operation))
        .findFirst()
        .orElse(OTHER_UPDATE);
  }

  /** Whether a plain build has a locked instruction in its place. */
  boolean isUpdate() {
    return this != NOTICE && this != LOAD && this != STORE;
  }
}
