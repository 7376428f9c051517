package dev.deadheat.report;

import static java.util.Objects.requireNonNull;

import dev.deadheat.model.Durations;
import dev.deadheat.model.finding.Activity;
import dev.deadheat.model.finding.Actor;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Story;
import dev.deadheat.model.finding.WeakCause;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Choice;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** The sentences on one finding that all forms of the report share. */
final class FindingWords {
  private FindingWords() {}

  static String kind(Finding finding) {
    return finding.isTimingAssumption() ? "timing assumption" : finding.kind();
  }

  static String title(Finding finding) {
    return kind(finding) + ": " + finding.summary();
  }

  static Optional<String> test(Finding finding) {
    return Optional.ofNullable(finding.test().label())
        .filter(label -> !finding.summary().contains(label))
        .map(label -> "in the test " + label);
  }

  /** What comes before the order. */
  static List<String> cause(Finding finding) {
    Finding.Harm harm = finding.harm();
    if (harm == null) {
      return harmless(finding);
    }
    if (finding.replay().isPlain()) {
      return List.of(
          "It has no schedule. It came in "
              + rate(harm.story().rate())
              + " runs with no control, and in none under Deadheat's scheduler, so its cause is"
              + " something that Deadheat does not model.");
    }
    Duration stall = harm.stall();
    if (stall != null) {
      return List.of(
          "This happens if a thread is "
              + Durations.text(stall)
              + " late, as on a busy machine. It is not counted as a finding.");
    }
    if (harm.story().needsNoOrder()) {
      return List.of(
          "It needs no particular order: it came in "
              + rate(harm.story().rate())
              + " runs with random orders.");
    }
    List<String> lines = new ArrayList<>();
    WeakCause weak = finding.weakCause();
    if (weak != null) {
      lines.add(
          finding.races().isEmpty()
              ? "caused by atomics that are too weak"
              : "caused by atomics that are too weak to order the accesses to "
                  + finding.races().getFirst().variable().description());
      lines.addAll(WeakWords.of(weak));
    } else if (harm.story().isIsolated()) {
      lines.add(
          finding.races().isEmpty()
              ? "caused by the order of the threads; no data race was proved"
              : "caused by a data race on " + race(finding.races().getFirst()));
    } else {
      lines.add("The cause was not isolated.");
      finding.races().stream()
          .limit(1)
          .forEach(race -> lines.add("It may be the data race on " + race(race) + "."));
    }
    harm.alsoSeenAs().forEach(other -> lines.add("also seen as " + other));
    return lines;
  }

  private static boolean isWithHandler(Race race) {
    return race.sides().stream().map(side -> side.activity().actor().number()).distinct().count()
            == 1
        && race.sides().stream()
            .anyMatch(side -> side.activity().actor().routine().startsWith(Actor.HANDLER));
  }

  private static List<String> harmless(Finding finding) {
    List<String> lines = new ArrayList<>();
    lines.add("on " + race(finding.races().getFirst()));
    WeakCause weak = finding.weakCause();
    lines.add(
        (finding.replay().symptom().isRaceByHappensBefore()
                ? "Both accesses ran, and the atomics between them are too weak to order them."
                : isWithHandler(finding.races().getFirst())
                    ? "The handler ran while its thread stood before the other access."
                    : "Both threads stood before their accesses at once%s."
                        .formatted(
                            Chain.choicesOf(finding.replay().order())
                                .filter(Choice::isOfWeakMemory)
                                .findFirst()
                                .map(choice -> ", " + choice.words().circumstance())
                                .orElse("")))
            + " No run showed harm.");
    if (weak != null) {
      lines.addAll(WeakWords.of(weak));
    }
    if (finding.races().stream().allMatch(Race::isMarked)) {
      lines.add("The source expects this race: it uses READ_ONCE, data_race or the like.");
    } else if (finding.mayBeAtomics() && isWithHandler(finding.races().getFirst())) {
      lines.add(
          "It may be a volatile sig_atomic_t, which machine code does not show. A source build can"
              + " tell.");
    } else if (finding.mayBeAtomics()) {
      lines.add(
          "The accesses may be atomic: in machine code an atomic load or store is a plain move. A"
              + " build with debug information can tell.");
    } else if (weak != null && weak.isInCxxLibrary()) {
      lines.add(
          "That order is the C++ library's own. Either the library is at fault, or the program"
              + " relies on an order that it does not promise.");
    } else if (finding.isUnsure()) {
      lines.add(
          "The memory is the own state of the C++, OpenMP or Rust runtime, which has such races in"
              + " correct programs too.");
    }
    return lines;
  }

  private static String race(Race race) {
    long lockedSides = race.sides().stream().filter(side -> side.locksHeld() > 0).count();
    String locks =
        switch ((int) lockedSides) {
          case 0 -> "no lock held on either side";
          case 1 -> "only one side holds a lock";
          default -> "the locks held do not exclude each other";
        };
    return race.variable().description() + "; " + locks;
  }

  static List<Activity> steps(Finding finding) {
    Finding.Harm harm = finding.harm();
    return harm == null || finding.isTimingAssumption() ? List.of() : harm.story().steps();
  }

  /** Where the threads were created, once each and by their numbers. */
  static List<Activity> creations(Stream<Actor> actors) {
    Map<Integer, Activity> creations = new TreeMap<>();
    actors
        .filter(actor -> !actor.createdAt().isEmpty())
        .map(actor -> new Activity(actor, "was created", actor.createdAt()))
        .forEach(creation -> creations.putIfAbsent(creation.actor().number(), creation));
    return List.copyOf(creations.values());
  }

  /** How surely the order gives the failure, if the failure needs one. */
  static Optional<String> certainty(Finding finding) {
    Finding.Harm harm = finding.harm();
    if (harm == null
        || finding.isTimingAssumption()
        || finding.replay().isPlain()
        || harm.story().needsNoOrder()) {
      return Optional.empty();
    }
    Story story = harm.story();
    if (story.rate().runs() == 0) {
      return Optional.of(
          "Shrinking was cut short before any order was tested. The schedule has the failing run.");
    }
    List<String> sentences = new ArrayList<>();
    sentences.add(story.steps().isEmpty() ? withoutOrder(story) : rates(story));
    if (story.has(Story.Caveat.CUT_SHORT)) {
      sentences.add(
          story.isIsolated()
              ? "Shrinking was cut short, so some steps may not be needed."
              : "Shrinking was cut short.");
    }
    if (story.has(Story.Caveat.UNREPEATABLE)) {
      sentences.add("Something besides the order has a part in it, so a replay may miss it.");
    } else if (!story.isIsolated()) {
      sentences.add("The schedule still replays it.");
    }
    return Optional.of(String.join(" ", sentences));
  }

  private static String withoutOrder(Story story) {
    return "No order failed clearly more often than its opposite; the likeliest failed in "
        + rate(story.rate())
        + " runs.";
  }

  private static String rates(Story story) {
    Story.Swap swap = story.swap();
    String control =
        swap == null
            ? ""
            : "; with step %d after step %d, in %s"
                .formatted(swap.step(), swap.afterStep(), rate(swap.rate()));
    String subject =
        story.has(Story.Caveat.IN_CONTEXT)
            ? "With the rest as in the schedule, this order"
            : "This order";
    return subject + " failed in " + rate(story.rate()) + " runs" + control + ".";
  }

  private static String rate(Story.Rate rate) {
    return rate.failures() + " of " + rate.runs();
  }

  static Optional<String> input(Finding finding) {
    return Optional.ofNullable(finding.replay().runOptions().input())
        .map(
            input ->
                "Its input ("
                    + Text.counted(input.length(), "byte")
                    + ") is saved beside the schedule: "
                    + Text.excerpt(input.bytes()));
  }

  /** How it bears on the exit status, where a reader may expect otherwise. */
  static Optional<String> status(Finding finding, Assessment assessment) {
    return switch (assessment.statusOf(finding)) {
      case SUPPRESSED ->
          Optional.of(
              "Suppressed by "
                  + String.join(", ", requireNonNull(assessment.suppressedBy().get(finding.id())))
                  + ".");
      case IN_BASELINE -> Optional.of("The baseline has it, so it does not count.");
      case NOT_CHOSEN ->
          finding.isUnsure()
              ? Optional.of("It changes the exit status only with --fail-on unsure or all.")
              : Optional.of("--fail-on leaves it out, so it does not change the exit status.")
                  .filter(_ -> !finding.isTimingAssumption());
      case COUNTS ->
          Optional.of("--fail-on makes it count for the exit status all the same.")
              .filter(_ -> finding.isTimingAssumption() || finding.isUnsure());
    };
  }
}
