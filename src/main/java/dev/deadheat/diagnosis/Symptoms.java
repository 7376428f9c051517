package dev.deadheat.diagnosis;

import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Failure;
import dev.deadheat.model.run.LoadedModule;
import dev.deadheat.model.run.Outcome;
import dev.deadheat.model.run.RaceWitness;
import dev.deadheat.model.run.Signals;
import dev.deadheat.model.run.Step;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads what went wrong, if anything, from an outcome. */
public final class Symptoms {
  private final Supplier<List<LoadedModule>> modules;

  public Symptoms(Supplier<List<LoadedModule>> modules) {
    this.modules = modules;
  }

  /**
   * Of a controlled run. An exit status or an output is wrong only beside another, so they give
   * none here.
   */
  public Optional<Symptom> of(Outcome outcome) {
    return switch (outcome.ending()) {
      case EXITED, ABANDONED, STUCK -> Optional.empty();
      case TIMED_OUT -> Optional.of(Symptom.HANG);
      case KILLED -> {
        Failure failure = outcome.failure();
        yield Optional.of(failure == null ? bySignal(outcome.status(), Set.of()) : of(failure));
      }
    };
  }

  /** One that merely reaches its limit may be slow. A signal comes as a shell would give it. */
  public static Optional<Symptom> ofPlainRun(Outcome outcome, int expectedStatus) {
    int status = outcome.status();
    if (outcome.ending() == Outcome.Ending.STUCK) {
      return Optional.of(new Symptom(Effect.DEADLOCK, Set.of(), 0));
    }
    if (outcome.ending() != Outcome.Ending.EXITED || status == expectedStatus) {
      return Optional.empty();
    }
    OptionalInt signal = Signals.ofStatus(status);
    return Optional.of(
        signal.isPresent() ? bySignal(signal.getAsInt(), Set.of()) : Symptom.exitWith(status));
  }

  public boolean shows(Outcome outcome, Symptom symptom) {
    boolean exited = outcome.ending() == Outcome.Ending.EXITED;
    return switch (symptom.effect()) {
      case EXIT_STATUS -> exited && outcome.status() == symptom.detail();
      case OUTPUT_DIFFERS ->
          exited && outcome.output().digest().orElse(symptom.detail()) != symptom.detail();
      case NONE_SEEN ->
          outcome.witnesses().stream()
              .anyMatch(witness -> ofRace(witness).sites().equals(symptom.sites()));
      default -> of(outcome).filter(symptom::resembles).isPresent();
    };
  }

  public static Symptom ofRace(RaceWitness witness) {
    SitePair sites = witness.sites();
    return new Symptom(
        Effect.NONE_SEEN,
        Set.copyOf(List.of(sites.low(), sites.high())),
        witness.werePending() ? 0 : 1);
  }

  public Symptom of(Failure failure) {
    Set<Site> place = ownSites(failure.stepsAtFault());
    return switch (failure.kind()) {
      case SIGNAL -> bySignal(failure.signal(), place);
      case USE_AFTER_FREE -> new Symptom(Effect.USE_AFTER_FREE, place, 0);
      case DOUBLE_FREE -> new Symptom(Effect.DOUBLE_FREE, place, 0);
      case HEAP_OVERFLOW -> new Symptom(Effect.HEAP_OVERFLOW, place, 0);
      case USE_AFTER_RETURN -> new Symptom(Effect.USE_AFTER_RETURN, place, 0);
      case TIMEOUT -> Symptom.HANG;
      case DEADLOCK, PARTIAL_DEADLOCK -> new Symptom(Effect.DEADLOCK, place, 0);
      case FOREIGN_UNLOCK, NEEDLESS_UNLOCK -> ofMisuse(failure, 0);
      case LOCKED_DESTROY -> ofMisuse(failure, 1);
    };
  }

  /** Its site is that of the call itself, which a plan can guard. */
  private static Symptom ofMisuse(Failure failure, int detail) {
    return new Symptom(Effect.MUTEX_MISUSE, Set.of(failure.culprit().site()), detail);
  }

  private static Symptom bySignal(int signal, Set<Site> place) {
    return new Symptom(signal == Signals.ABORT ? Effect.ABORT : Effect.CRASH, place, signal);
  }

  /** The innermost site of each step that lies in the program's own code. */
  private Set<Site> ownSites(Stream<Step> steps) {
    Set<String> own = LoadedModule.paths(modules.get(), LoadedModule::isOwn);
    return steps
        .flatMap(
            step ->
                step.context().sites().stream()
                    .filter(site -> own.contains(site.module()))
                    .limit(1))
        .collect(Collectors.toUnmodifiableSet());
  }
}
