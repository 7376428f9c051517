package dev.deadheat.model;

import java.util.List;
import java.util.Optional;

/** Something that the machine has run out of. It is no fault of Deadheat's, or of the program's. */
public enum Shortage {
  DISK(
      "the disk is full. What was written before is whole. Make room, or set TMPDIR to a folder"
          + " that has some, and go on with --resume.",
      "No space left on device",
      "Disk quota exceeded"),
  SHARED_MEMORY(
      "/dev/shm is full. Each job needs up to 40 MB there. Make room, or give the container a"
          + " larger --shm-size."),
  FILE_SIZE(
      "a file has reached the limit on its size. Lift the limit (ulimit -f unlimited).",
      "File too large"),
  DESCRIPTORS(
      "there are too many open files. Raise the limit (ulimit -n), or use fewer --jobs.",
      "Too many open files"),
  PROCESSES(
      "no further process or thread can be started. Raise the limit (ulimit -u), or use fewer"
          + " --jobs.",
      "Resource temporarily unavailable",
      "unable to create native thread"),
  ADDRESS_SPACE(
      "the address space is used up. The heap guard reserves 288 GB, and touches only what is used."
          + " Lift the limit (ulimit -v unlimited).",
      "Map failed"),
  MEMORY(
      "memory has run out. What was saved before is whole. Deadheat takes up to a quarter of the"
          + " machine's; JAVA_TOOL_OPTIONS=-Xmx8g gives it 8 GB.",
      "Java heap space");

  private final String message;

  /** Java gives the error number only as text. bin/deadheat runs it in the C locale. */
  @SuppressWarnings("ImmutableEnumChecker")
  private final List<String> signs;

  Shortage(String message, String... signs) {
    this.message = message;
    this.signs = List.of(signs);
  }

  /** Looks at the errors of the system, and not at messages that may quote a program's output. */
  public static Optional<Shortage> behind(Throwable error) {
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      String text = cause instanceof BadInputException ? "" : String.valueOf(cause.getMessage());
      for (Shortage each : values()) {
        if (each.signs.stream().anyMatch(text::contains)) {
          return Optional.of(each);
        }
      }
    }
    return Optional.empty();
  }

  public BadInputException refusal() {
    return new BadInputException(message);
  }
}
