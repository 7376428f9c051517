package dev.deadheat.model.plan;

import dev.deadheat.model.probe.Probe;
import dev.deadheat.model.run.Signals;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Something that a real run may decide at one step, besides which thread takes it. A point asks for
 * a choice, a run saves it among its switches, and the recorded step shows it.
 *
 * @param option counts from 1, since the default of each kind is no choice
 */
public record Choice(Kind kind, int option) implements Comparable<Choice> {
  public static final Choice SPURIOUS_WAKE_UP = new Choice(Kind.WAKE_UP, Probe.WAKE_SPURIOUSLY);
  public static final Choice WOKEN_FIRST = new Choice(Kind.WAKE_UP, Probe.WAKE_FIRST);

  public static final Choice ADDRESS_REUSE = new Choice(Kind.ADDRESS_REUSE, 1);

  /** Schedules hold the numbers. */
  public enum Kind {
    /** How a wait on a condition or a futex ends. */
    WAKE_UP(
        Probe.CHOICE_WAKE_UP,
        "a wake-up that POSIX allows",
        new Words("SPURIOUS", "waits, and wakes spuriously", "after a spurious wake-up"),
        new Words(
            "WOKEN_FIRST", "waits, and will be woken first", "after a signal woke a later waiter")),
    /** How many of the newest stores a read misses. A plain read can miss only one. */
    STALE_VALUE(
        Probe.CHOICE_STALE_VALUE,
        "a stale value that its memory orders allow",
        IntStream.rangeClosed(1, Probe.MOST_STORES_MISSED)
            .mapToObj(missed -> new Words("STALE_" + missed, "", "after a stale read"))
            .toArray(Words[]::new)),
    SPURIOUS_FAILURE(
        Probe.CHOICE_SPURIOUS_FAILURE,
        "a spurious failure that a weak compare-and-swap may have",
        new Words(
            "SPURIOUS_FAILURE",
            "fails spuriously to replace",
            "after a compare-and-swap failed spuriously")),
    /**
     * Which signal's handler runs just before the step. The thread waits until that signal comes.
     */
    SIGNAL(
        Probe.CHOICE_SIGNAL,
        "a signal that lands at one step",
        IntStream.rangeClosed(1, Long.SIZE)
            .mapToObj(
                signal ->
                    new Words(
                        "SIGNAL_" + signal,
                        "is interrupted here by " + Signals.name(signal),
                        "when " + Signals.name(signal) + " lands at one step"))
            .toArray(Words[]::new)),
    /** An allocation is given the block of its size that was freed last. */
    ADDRESS_REUSE(
        Probe.CHOICE_ADDRESS_REUSE,
        "an allocation that returns a freed address",
        new Words(
            "REUSED_ADDRESS",
            "allocates, and gets the address that was freed last",
            "after an allocation returned a freed address"));

    private final int number;
    private final String description;

    @SuppressWarnings("ImmutableEnumChecker") // List.of
    private final List<Words> options;

    Kind(int number, String description, Words... options) {
      this.number = number;
      this.description = description;
      this.options = List.of(options);
    }

    public String description() {
      return description;
    }
  }

  /**
   * What one option is called.
   *
   * @param label in files
   * @param action in a story, as what the thread does; empty if the step's own words serve
   * @param circumstance in the summary of a failure that needs it
   */
  public record Words(String label, String action, String circumstance) {}

  public static Choice ofSignal(int signal) {
    return new Choice(Kind.SIGNAL, signal);
  }

  public static Stream<Choice> all() {
    return Stream.of(Kind.values())
        .flatMap(
            kind ->
                IntStream.rangeClosed(1, kind.options.size()).mapToObj(n -> new Choice(kind, n)));
  }

  /** The reverse of {@link #number}; null if there is no such choice. */
  public static @Nullable Choice numbered(long number) {
    long option = number & ((1 << Probe.CHOICE_KIND_SHIFT) - 1);
    for (Kind kind : Kind.values()) {
      if (kind.number == number >> Probe.CHOICE_KIND_SHIFT
          && option >= 1
          && option <= kind.options.size()) {
        return new Choice(kind, (int) option);
      }
    }
    return null;
  }

  /** As the probe and the saved switches have it. */
  public int number() {
    return kind.number << Probe.CHOICE_KIND_SHIFT | option;
  }

  /** Whether sequential consistency has no such choice. */
  public boolean isOfWeakMemory() {
    return kind == Kind.STALE_VALUE || kind == Kind.SPURIOUS_FAILURE;
  }

  public Words words() {
    return kind.options.get(option - 1);
  }

  @Override
  public int compareTo(Choice other) {
    return Integer.compare(number(), other.number());
  }
}
