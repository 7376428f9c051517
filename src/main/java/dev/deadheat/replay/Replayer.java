package dev.deadheat.replay;

import dev.deadheat.diagnosis.Symptoms;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.Fingerprints;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Schedule;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.Signals;
import dev.deadheat.model.run.TraceSink;
import dev.deadheat.runner.Target;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;

/** Runs a schedule, and counts how often its finding comes. */
public record Replayer(Schedule schedule) {

  /**
   * A schedule counts steps, so it means nothing for any other code.
   *
   * @throws BadInputException unless the file is one that the schedule was saved for
   */
  private void checkModule(Path file) {
    if (!schedule.fingerprints().containsValue(Fingerprints.of(file).orElse("unreadable"))) {
      throw new BadInputException(
          "this schedule is of another program or build: it was saved for %s, and %s differs. Use that build, or hunt again."
              .formatted(String.join(", ", schedule.fingerprints().keySet()), file));
    }
  }

  public Verdict replay(Target target, int times, BooleanSupplier isInterrupted) {
    Symptoms symptoms = new Symptoms(target::modules);
    Set<String> divergences = new LinkedHashSet<>();
    Replay replay = relocated(schedule.replay(), List.of(schedule.launch().command().getFirst()));
    int reproduced = 0;
    int runs = 0;
    while (runs < times && !isInterrupted.getAsBoolean()) {
      Outcome outcome = target.run(replay.plan(), replay.runOptions(), TraceSink.NONE);
      if (outcome.ending() == Outcome.Ending.ABANDONED) {
        break;
      }
      if (runs++ == 0) {
        List<String> loaded =
            target.modules().stream()
                .filter(LoadedModule::isInstrumented)
                .map(LoadedModule::path)
                .toList();
        loaded.forEach(path -> checkModule(Path.of(path)));
        replay = relocated(schedule.replay(), loaded);
      }
      if (shows(symptoms, outcome, replay.symptom())) {
        reproduced++;
      } else {
        divergences.add(divergence(outcome, replay.switches().size()));
      }
    }
    List<String> lines = new ArrayList<>(reproduced > 0 ? List.of(schedule.summary()) : List.of());
    lines.addAll(divergences);
    return new Verdict(
        reproduced > 0 ? Verdict.Kind.FAILS : Verdict.Kind.DOES_NOT_FAIL, reproduced, runs, lines);
  }

  /** A run that a release could only call a hang may now be seen to be deadlocked. */
  private static boolean shows(Symptoms symptoms, Outcome outcome, Symptom symptom) {
    return symptoms.shows(outcome, symptom)
        || (symptom.effect() == Effect.HANG
            && symptoms.of(outcome).filter(seen -> seen.effect() == Effect.DEADLOCK).isPresent());
  }

  /** The same files may now lie elsewhere. */
  private Replay relocated(Replay replay, List<String> files) {
    Map<String, String> byFingerprint = new HashMap<>();
    for (String file : files) {
      Fingerprints.of(Path.of(file)).ifPresent(print -> byFingerprint.put(print, realPath(file)));
    }
    UnaryOperator<Set<Site>> move =
        sites ->
            sites.stream()
                .map(
                    site ->
                        new Site(
                            byFingerprint.getOrDefault(
                                schedule.fingerprints().getOrDefault(site.module(), ""),
                                site.module()),
                            site.offset()))
                .collect(Collectors.toSet());
    Symptom symptom = replay.symptom();
    return new Replay(
        new Symptom(symptom.effect(), move.apply(symptom.sites()), symptom.detail()),
        replay.order(),
        replay.switches(),
        replay.runOptions().tolerating(move.apply(replay.runOptions().tolerated())));
  }

  private static String realPath(String file) {
    try {
      return Path.of(file).toRealPath().toString();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static String divergence(Outcome outcome, int switches) {
    if (outcome.ending() == Outcome.Ending.KILLED
        && outcome.failure() == null
        && outcome.status() == Signals.KILL) {
      return "Something killed the program with SIGKILL. See that memory does not run out.";
    }
    long divergedAt = outcome.tally().divergedAt();
    long played = divergedAt > 0 ? divergedAt - 1 : outcome.switches().size();
    return (played < switches
            ? "The program left the schedule at switch %d of %d.".formatted(played + 1, switches)
            : "The program kept the schedule, but came to another end.")
        + " Check that its arguments, files and environment are as they were.";
  }
}
