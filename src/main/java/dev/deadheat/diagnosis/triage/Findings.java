package dev.deadheat.diagnosis.triage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.deadheat.diagnosis.FailingRun;
import dev.deadheat.diagnosis.ProgramCode;
import dev.deadheat.diagnosis.RaceClassifier;
import dev.deadheat.diagnosis.RaceProof;
import dev.deadheat.diagnosis.describe.FailureCase;
import dev.deadheat.diagnosis.describe.FailureDescriber;
import dev.deadheat.diagnosis.describe.Namer;
import dev.deadheat.diagnosis.describe.StoryWriter;
import dev.deadheat.diagnosis.describe.Summaries;
import dev.deadheat.diagnosis.orders.OrderFix;
import dev.deadheat.diagnosis.orders.SourceOrder;
import dev.deadheat.model.finding.Effect;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.Race;
import dev.deadheat.model.finding.Symptom;
import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.model.finding.WeakCause;
import dev.deadheat.model.identity.Bug;
import dev.deadheat.model.identity.Identity;
import dev.deadheat.model.identity.RaceIdentity;
import dev.deadheat.model.plan.Replay;
import dev.deadheat.model.plan.ScheduleAnchors;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.RaceWitness;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** Makes one finding of each cause. */
public final class Findings {
  private static final int ID_LENGTH = 6;
  private static final int MOST_RACES_LISTED = 50;

  private final Map<SitePair, RaceProof> proofs;
  private final Map<SitePair, OrderFix> fixes;
  private final Namer namer;
  private final Causes causes;
  private final FailureDescriber describer;
  private final ProgramCode code;
  private final Set<SitePair> unexplained;
  private final int raceCount;
  private final Set<String> ids = new HashSet<>();
  private final List<Finding> findings = new ArrayList<>();
  private final List<Finding> timingAssumptions = new ArrayList<>();

  Findings(
      List<FailureCase> cases,
      Map<SitePair, RaceProof> proofs,
      Map<SitePair, OrderFix> fixes,
      Map<SitePair, Symptom> implicated,
      Namer namer) {
    this.fixes = fixes;
    this.proofs = proofs;
    this.namer = namer;
    causes = new Causes(proofs, (a, b) -> bugOf(a).isSameAs(bugOf(b)));
    describer = new FailureDescriber(namer);
    code = new ProgramCode(namer.modules());
    unexplained = new LinkedHashSet<>(proofs.keySet().stream().filter(this::isRace).toList());
    raceCount = unexplained.size();
    List<FailureCase> failures =
        cases.stream().filter(known -> !known.isTimingAssumption() && isFault(known)).toList();
    failures.forEach(known -> known.diagnosis().races().forEach(unexplained::remove));
    for (List<FailureCase> group : causes.group(failures)) {
      findings.add(identified(ofFailure(group, racesOf(group, implicated))));
    }
    addWeakRaces();
    addHarmlessRaces();
    findings.sort(Finding.BY_SEVERITY);
    for (FailureCase known : cases) {
      if (known.isTimingAssumption()
          && failures.stream().noneMatch(other -> other.symptom().resembles(known.symptom()))) {
        timingAssumptions.add(identified(ofFailure(List.of(known), List.of())));
      }
    }
  }

  /** The most severe first. */
  public List<Finding> all() {
    return findings;
  }

  public List<Finding> timingAssumptions() {
    return timingAssumptions;
  }

  /** The pairs of sites that have a race witness, but for those that are shown to be atomics. */
  public int raceCount() {
    return raceCount;
  }

  private RaceClassifier.Kind kindOf(SitePair sites) {
    return namer.kindOf(causes.witness(sites));
  }

  private boolean isRace(SitePair sites) {
    return kindOf(sites) != RaceClassifier.Kind.ATOMICS;
  }

  /** Output may rightly depend on the order of atomics. A misuse that races is told as its race. */
  private boolean isFault(FailureCase known) {
    if (known.symptom().effect() == Effect.MUTEX_MISUSE) {
      return proofs.keySet().stream()
          .noneMatch(race -> known.symptom().sites().stream().anyMatch(race::has));
    }
    return known.symptom().effect() != Effect.OUTPUT_DIFFERS
        || known.diagnosis().races().stream().anyMatch(this::isRace);
  }

  private List<Race> racesOf(List<FailureCase> group, Map<SitePair, Symptom> implicated) {
    List<SitePair> needed =
        group.stream()
            .flatMap(known -> known.diagnosis().races().stream())
            .distinct()
            .filter(this::isRace)
            .toList();
    OrderFix fix = group.getFirst().fix();
    List<SitePair> further =
        unexplained.stream()
            .filter(
                race ->
                    fixes.containsKey(race)
                        ? fix != null && fix.covers(fixes.get(race))
                        : needed.stream().anyMatch(cause -> causes.areRelated(cause, race))
                            || group.stream()
                                .anyMatch(known -> known.symptom().equals(implicated.get(race))))
            .toList();
    further.forEach(unexplained::remove);
    return withoutLesser(Stream.concat(needed.stream(), further.stream()).toList()).stream()
        .limit(MOST_RACES_LISTED)
        .map(race -> namer.race(causes.witness(race)))
        .toList();
  }

  /** Beside the data that a weak order leaves unordered, its atomics' own races are noise. */
  private List<SitePair> withoutLesser(List<SitePair> races) {
    List<SitePair> telling =
        races.stream().filter(race -> !fixes.containsKey(race) || !hasAtomicSide(race)).toList();
    return telling.isEmpty() ? races : telling;
  }

  private boolean hasAtomicSide(SitePair race) {
    RaceWitness witness = causes.witness(race);
    return witness.waiting().kind().isAtomic() || witness.arriving().kind().isAtomic();
  }

  private Bug bugOf(FailureCase known) {
    List<Race> races =
        known.diagnosis().races().stream()
            .filter(this::isRace)
            .map(race -> namer.race(causes.witness(race)))
            .toList();
    Finding finding = ofFailure(List.of(known), races);
    return new Bug(finding.identifiedBy(Identity.of(finding, code)));
  }

  private Finding ofFailure(List<FailureCase> group, List<Race> races) {
    FailureCase main = group.getFirst();
    FailingRun run = main.diagnosis().run();
    String summary = describer.summary(run);
    long foundAtRun =
        group.stream()
            .filter(known -> known.symptom().effect() == run.symptom().effect())
            .mapToLong(FailureCase::foundAtRun)
            .min()
            .orElseThrow();
    Replay replay = run.replay(main.diagnosis().order());
    ScheduleAnchors scheduleAnchors =
        StoryWriter.scheduleAnchors(namer, main.diagnosis(), namer.anchors(replay));
    return new Finding(
        "",
        foundAtRun,
        summary + Summaries.ofChoices(main.diagnosis().order()),
        races,
        describer.of(group),
        replay.with(scheduleAnchors),
        run.outcome().output().failedTest(),
        null,
        weakCause(main.fix()));
  }

  private @Nullable WeakCause weakCause(@Nullable OrderFix fix) {
    return fix == null ? null : namer.weakCause(fix);
  }

  /** The races that one fix mends are one finding. */
  private void addWeakRaces() {
    Map<Set<SourceOrder>, List<SitePair>> byFix = new LinkedHashMap<>();
    for (SitePair sites : List.copyOf(unexplained)) {
      OrderFix fix = fixes.get(sites);
      if (fix != null && !fix.changes().isEmpty()) {
        unexplained.remove(sites);
        byFix.computeIfAbsent(fix.needs().keySet(), _ -> new ArrayList<>()).add(sites);
      }
    }
    for (List<SitePair> group : byFix.values()) {
      addHarmless(
          withoutLesser(group).stream()
              .limit(MOST_RACES_LISTED)
              .map(sites -> namer.race(causes.witness(sites)))
              .sorted(
                  Comparator.comparing((Race race) -> race.doubt() != null)
                      .thenComparing(race -> RaceIdentity.of(race, code).name()))
              .toList());
    }
  }

  private void addHarmlessRaces() {
    Map<String, List<Race>> byName = new LinkedHashMap<>();
    Map<Memory.Global, Integer> racesOfGlobal = new HashMap<>();
    // A finding is shown and replayed by its first race, which must be sure if any is.
    List<SitePair> sureFirst =
        unexplained.stream()
            .sorted(Comparator.comparing(sites -> kindOf(sites).doubt != null))
            .toList();
    int racesOfRuntimes = 0;
    for (SitePair sites : sureFirst) {
      if (kindOf(sites) == RaceClassifier.Kind.RUNTIME_STATE
          && ++racesOfRuntimes > MOST_RACES_LISTED) {
        continue;
      }
      // Naming is slow, so the races of a global beyond those listed are not even named.
      if (causes.witness(sites).memory() instanceof Memory.Global global
          && racesOfGlobal.merge(global, 1, Integer::sum) > MOST_RACES_LISTED) {
        continue;
      }
      Race race = namer.race(causes.witness(sites));
      List<Race> races =
          byName.computeIfAbsent(RaceIdentity.of(race, code).name(), _ -> new ArrayList<>());
      if (races.size() < MOST_RACES_LISTED) {
        races.add(race);
      }
    }
    byName.values().forEach(this::addHarmless);
  }

  private void addHarmless(List<Race> races) {
    Race first = races.getFirst();
    RaceProof proof = requireNonNull(proofs.get(first.sites()));
    String summary =
        first.sides().stream()
            .map(side -> side.activity().place().label())
            .distinct()
            .collect(Collectors.joining(" and ", "data race in ", ""));
    Replay replay = proof.replay();
    Replay anchored = replay.with(new ScheduleAnchors(namer.anchors(replay), Map.of(), 0));
    WeakCause weak = weakCause(fixes.get(first.sites()));
    List<Race> told =
        weak != null && weak.isInCxxLibrary()
            ? races.stream().map(race -> race.doubted(Race.Doubt.RUNTIME_STATE)).toList()
            : races;
    findings.add(
        identified(
            new Finding(
                "", proof.run(), summary, told, null, anchored, TestPlace.NONE, null, weak)));
  }

  private Finding identified(Finding finding) {
    Identity identity = Identity.of(finding, code);
    String kind =
        finding.harm() == null
            ? ""
            : (finding.isTimingAssumption() ? "timing " : "")
                + Summaries.ofSymptom(finding.replay().symptom());
    String tieBreaker =
        identity.races().stream().limit(1).map(RaceIdentity::name).toList().toString();
    return finding
        .identifiedBy(identity)
        .named(newId(kind + identity.name(finding.effect()), tieBreaker));
  }

  private String newId(String name, String tieBreaker) {
    for (String text = name; ; text += tieBreaker) {
      CRC32C hash = new CRC32C();
      hash.update(text.getBytes(UTF_8));
      String id = HexFormat.of().toHexDigits(hash.getValue(), ID_LENGTH);
      if (ids.add(id)) {
        return id;
      }
    }
  }
}
