package dev.deadheat.model.run;

import java.util.List;

/** Linux's signal numbers on x86-64. */
public final class Signals {
  public static final int ABORT = 6;
  public static final int BUS = 7;
  public static final int KILL = 9;
  public static final int SEGMENTATION = 11;
  public static final int FILE_TOO_LARGE = 25;

  private static final List<String> NAMES =
      List.of(
          ("HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT"
                  + " STOP TSTP TTIN TTOU URG XCPU XFSZ VTALRM PROF WINCH IO PWR SYS")
              .split(" ", -1));

  private Signals() {}

  public static String name(int number) {
    return number >= 1 && number <= NAMES.size()
        ? "SIG" + NAMES.get(number - 1)
        : "signal " + number;
  }
}
