package dev.deadheat.binary.locks;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** What a call to one of the compilers' hooks stands for. Its first argument is the address. */
enum Hook {
  /** Announces an access or a call, which the code then makes itself. */
  NOTICE,
  LOAD,
  STORE,
  EXCHANGE,
  ADD,
  SUBTRACT,
  OR,
  AND,
  /** Takes the expected value, and returns the one that it found. */
  COMPARE_VALUE,
  /** Takes the expected value by address, leaves the found one there, and says if they agree. */
  COMPARE_IN_PLACE,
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
    return switch (operation) {
      case "load" -> LOAD;
      case "store" -> STORE;
      case "exchange" -> EXCHANGE;
      case "fetch_add" -> ADD;
      case "fetch_sub" -> SUBTRACT;
      case "fetch_or" -> OR;
      case "fetch_and" -> AND;
      case "compare_exchange_val" -> COMPARE_VALUE;
      case "compare_exchange_strong", "compare_exchange_weak" -> COMPARE_IN_PLACE;
      default -> OTHER_UPDATE;
    };
  }

  /** Whether a plain build has a locked instruction in its place. */
  boolean isUpdate() {
    return this != NOTICE && this != LOAD && this != STORE;
  }
}
