package dev.deadheat.model.run;

import java.util.List;
import java.util.OptionalInt;

/** Linux's signal numbers on x86-64. */
public final class Signals {
  public static final int INTERRUPT = 2;
  public static final int ABORT = 6;
  public static final int BUS = 7;
  public static final int KILL = 9;
  public static final int SEGMENTATION = 11;
  public static final int TERMINATE = 15;
  public static final int FILE_TOO_LARGE = 25;

  /** Java, like a shell, gives death by a signal as an exit status above this. */
  private static final int STATUS_BASE = 128;

  private static final int LAST = 64;

  private static final List<String> NAMES =
      List.of(
          ("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT"
                  + " STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS")
              .split(" ", -1));

  private Signals() {}

  public static int asStatus(int signal) {
    return STATUS_BASE + signal;
  }

  /** Empty if the status stands for no signal. */
  public static OptionalInt ofStatus(int status) {
    int signal = status - STATUS_BASE;
    return signal > 0 && signal <= LAST ? OptionalInt.of(signal) : OptionalInt.empty();
  }

  public static String name(int number) {
    return number >= 1 && number <= NAMES.size()
        ? "SIG" + NAMES.get(number - 1)
        : "signal " + number;
  }
}
