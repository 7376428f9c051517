package dev.deadheat.model;

/** Tells a full disk from other troubles. */
public final class Disks {
  public static final String FULL =
      "the disk is full. What was written before is whole. Make room, or set TMPDIR to a folder"
          + " that has some, and go on with --resume.";

  private Disks() {}

  /** Java gives the error number only as text. bin/deadheat runs it in the C locale. */
  public static boolean isFull(Throwable error) {
    String message = String.valueOf(error.getMessage());
    return message.contains("No space left on device") || message.contains("Disk quota exceeded");
  }
}
