package dev.deadheat.runner.ptrace;

import dev.deadheat.binary.x86.Operation;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The shapes of the calls that the probe counts as steps. A schedule counts arrivals its way. */
enum LibraryCall {
  COPY(2, "mem(p?cpy|move)|strncpy|stpncpy"),
  COMPARISON(2, "memcmp|bcmp"),
  TEXT_COPY(2, "strcpy|stpcpy|strn?cat"),
  TEXT_COMPARISON(2, "strn?(case)?cmp"),
  FILL(1, "memset"),
  TEXT_READ(1, "strn?len|strchr|memchr|strn?dup"),
  RECEIPT(1, "p?read(64)?|recv(from)?"),
  SENDING(1, "p?write(64)?|send(to)?"),
  RELEASE(1, "free|realloc(array)?|_Zd[la]Pv.*"),
  /** Its second step, the taking of the mutex, comes when the thread is woken. */
  CONDITION_WAIT(1, "pthread_cond_\\w*wait|cnd_\\w*wait|_ZNSt18condition_variable4wait.*"),
  /** Is over only when it returns, however long it sleeps. */
  ACQUISITION(
      1, "pthread_\\w*(?<!un)lock|mtx_\\w*(?<!un)lock|\\w*_\\w*join\\w*|_ZNSt6thread4joinEv|"),
  OTHER(1, ".*");

  private static final Pattern DECORATION = Pattern.compile("^__(tsan_|asan_|interceptor_)?|_chk$");
  private static final Map<String, LibraryCall> BY_NAME = new ConcurrentHashMap<>();
  private static final String ON_OBJECT = "(_|pthread_|sem_|mtx_|cnd_).*";

  /** Which state a call such as getenv has is the probe's to know. Here all share one. */
  private static final PendingAccess HIDDEN_STATE = new PendingAccess(0, 1, true);

  private static final int LONGEST_TEXT = 1 << 16;

  private final int steps;
  private final String names;

  LibraryCall(int steps, String names) {
    this.steps = steps;
    this.names = names;
  }

  static LibraryCall of(Operation operation) {
    return operation.kind() == Operation.Kind.CALL
        ? BY_NAME.computeIfAbsent(operation.callee(), LibraryCall::named)
        : OTHER;
  }

  private static LibraryCall named(String callee) {
    String name = DECORATION.matcher(callee).replaceAll("");
    return Stream.of(values()).filter(shape -> name.matches(shape.names)).findFirst().orElse(OTHER);
  }

  /** A call that touches nothing is no step. */
  int steps(Registers registers) {
    boolean isEmpty =
        switch (this) {
          case COPY, COMPARISON, FILL -> registers.argument(2) == 0;
          case RELEASE -> registers.argument(0) == 0;
          default -> false;
        };
    return isEmpty ? 0 : steps;
  }

  List<PendingAccess> touches(Operation operation, Registers registers, AddressSpace space) {
    long first = registers.argument(0);
    long second = registers.argument(1);
    long third = registers.argument(2);
    return switch (this) {
      case COPY ->
          List.of(new PendingAccess(first, third, true), new PendingAccess(second, third, false));
      case COMPARISON ->
          List.of(new PendingAccess(first, third, false), new PendingAccess(second, third, false));
      case TEXT_COPY -> {
        long size = textSize(second, space);
        long end = operation.callee().contains("cat") ? textSize(first, space) - 1 : 0;
        size = operation.callee().contains("ncat") ? Math.min(size, third + 1) : size;
        yield List.of(
            new PendingAccess(first + end, size, true), new PendingAccess(second, size, false));
      }
      case TEXT_COMPARISON ->
          List.of(new PendingAccess(first, 1, false), new PendingAccess(second, 1, false));
      case FILL -> List.of(new PendingAccess(first, third, true));
      case TEXT_READ ->
          List.of(
              new PendingAccess(
                  first,
                  operation.callee().contains("strlen") ? textSize(first, space) : 1,
                  false));
      case RECEIPT, SENDING -> List.of(new PendingAccess(second, third, this == RECEIPT));
      case RELEASE -> List.of(new PendingAccess(first, usableSize(first, space), true));
      case CONDITION_WAIT, ACQUISITION, OTHER -> {
        boolean isRange = operation.isAccessHook() && operation.callee().matches(".*(_range|N)");
        long size = isRange ? second : Math.max(1, operation.size());
        PendingAccess argument =
            new PendingAccess(first, size, operation.effect() != Operation.Kind.READ);
        boolean mayHaveState =
            this == OTHER && !operation.isAccessHook() && !operation.callee().matches(ON_OBJECT);
        yield mayHaveState ? List.of(argument, HIDDEN_STATE) : List.of(argument);
      }
    };
  }

  private static long textSize(long address, AddressSpace space) {
    byte[] text = space.read(address, LONGEST_TEXT);
    int length = 0;
    while (length < text.length && text[length] != 0) {
      length++;
    }
    return length + 1L;
  }

  /** glibc keeps a block's size, and three flags, in the word before it. */
  private static long usableSize(long block, AddressSpace space) {
    return Math.max(1, (space.word(block - Long.BYTES) & ~7L) - Long.BYTES);
  }
}
