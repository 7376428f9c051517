package dev.deadheat.runner.protocol;

/**
 * What a program has done that the probe does not see or control. Named as in {@code blind_spot}.
 */
public enum BlindSpot {
  OTHER_ALLOCATOR(
      "The program has an allocator of its own. The heap guard is off for the blocks that it"
          + " serves, such as those of operator new."),
  GENERATED_CODE("The program generates code as it runs. That code's accesses were not seen."),
  REAL_TIMER(
      "The program has a timer that runs in real or in processor time. Its signals also came at"
          + " steps that no plan chose, so a replay may miss."),
  ASYNCHRONOUS_IO(
      "The program uses asynchronous input or output. What that does to buffers and files was not"
          + " seen."),
  MESSAGES(
      "The program uses message queues or System V semaphores. No plan chose the order of those"
          + " calls."),
  MAPPING(
      "The program has more shared memory than Deadheat follows. Races between processes on the"
          + " rest were not seen.");

  public final String note;

  BlindSpot(String note) {
    this.note = note;
  }
}
