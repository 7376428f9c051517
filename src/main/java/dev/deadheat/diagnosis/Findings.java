package dev.deadheat.diagnosis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.deadheat.model.Activity;
import dev.deadheat.model.Effect;
import dev.deadheat.model.Failure;
import dev.deadheat.model.Finding;
import dev.deadheat.model.Frame;
import dev.deadheat.model.Meeting;
import dev.deadheat.model.Memory;
import dev.deadheat.model.Outcome;
import dev.deadheat.model.Point;
import dev.deadheat.model.Race;
import dev.deadheat.model.Recording;
import dev.deadheat.model.Replay;
import dev.deadheat.model.Site;
import dev.deadheat.model.SitePair;
import dev.deadheat.model.Step;
import dev.deadheat.model.StepKind;
import dev.deadheat.model.Symptom;
import dev.deadheat.model.Variable;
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

/** Makes one finding of each cause. */
public final class Findings {
  private static final int ID_LENGTH = 6;
  private static final int MOST_RACES_LISTED = 50;

  private final Map<SitePair, Proof> proofs;
  private final Namer namer;
  private final Set<SitePair> unexplained;
  private final Set<String> ids = new HashSet<>();
  private final List<Finding> findings = new ArrayList<>();
  private final List<Finding> timingAssumptions = new ArrayList<>();

  Findings(
      List<Case> cases,
      Map<SitePair, Proof> proofs,
      Map<SitePair, Symptom> implicated,
      Namer namer) {
    this.proofs = proofs;
    this.namer = namer;
    unexplained = new LinkedHashSet<>(proofs.keySet());
    List<Case> failures = cases.stream().filter(known -> !known.isTimingAssumption()).toList();
    failures.forEach(known -> known.diagnosis().races().forEach(unexplained::remove));
    for (List<Case> group : byCause(failures)) {
      findings.add(ofFailure(group, racesOf(group, implicated)));
    }
    addHarmlessRaces();
    findings.sort(Comparator.comparing(Finding::mayBeAtomics));
    for (Case known : cases) {
      if (known.isTimingAssumption()
          && failures.stream().noneMatch(other -> other.symptom().resembles(known.symptom()))) {
        timingAssumptions.add(ofFailure(List.of(known), List.of()));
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

  private List<List<Case>> byCause(List<Case> failures) {
    List<List<Case>> groups = new ArrayList<>();
    for (Case next :
        failures.stream()
            .sorted(Comparator.comparing(known -> known.symptom().effect()))
            .toList()) {
      groups.stream()
          .filter(group -> group.stream().anyMatch(known -> haveOneCause(known, next)))
          .findFirst()
          .ifPresentOrElse(
              group -> group.add(next), () -> groups.add(new ArrayList<>(List.of(next))));
    }
    return groups;
  }

  private boolean haveOneCause(Case a, Case b) {
    List<SitePair> racesOfA = a.diagnosis().races();
    List<SitePair> racesOfB = b.diagnosis().races();
    if (racesOfA.isEmpty() || racesOfB.isEmpty()) {
      Set<Site> sites = sitesOfOrder(a);
      return a.symptom().resembles(b.symptom())
          || (!sites.isEmpty() && sites.equals(sitesOfOrder(b)));
    }
    // Earlier races of an order may only steer the run past some other failure.
    return areRelated(racesOfA.getFirst(), racesOfB.getFirst());
  }

  private static Set<Site> sitesOfOrder(Case known) {
    return known.diagnosis().order().stream()
        .flatMap(chain -> chain.points().stream())
        .map(Point::site)
        .collect(Collectors.toSet());
  }

  /** Races at one site or on one variable are mended by one lock. */
  private boolean areRelated(SitePair a, SitePair b) {
    if (a.equals(b)) {
      return true;
    }
    return switch (meeting(a).memory()) {
      case Memory.Global global -> global.equals(meeting(b).memory());
      case Memory.Heap heap ->
          meeting(b).memory() instanceof Memory.Heap other
              && heap.allocation().context().id() == other.allocation().context().id()
              && (heap.offset() == other.offset() || a.has(b.low()) || a.has(b.high()));
      default -> a.has(b.low()) || a.has(b.high());
    };
  }

  private Meeting meeting(SitePair sites) {
    return requireNonNull(proofs.get(sites)).meeting();
  }

  private List<Race> racesOf(List<Case> group, Map<SitePair, Symptom> implicated) {
    List<SitePair> needed =
        group.stream().flatMap(known -> known.diagnosis().races().stream()).distinct().toList();
    List<SitePair> further =
        unexplained.stream()
            .filter(
                race ->
                    needed.stream().anyMatch(cause -> areRelated(cause, race))
                        || group.stream()
                            .anyMatch(known -> known.symptom().equals(implicated.get(race))))
            .toList();
    further.forEach(unexplained::remove);
    return Stream.concat(needed.stream(), further.stream())
        .limit(MOST_RACES_LISTED)
        .map(race -> namer.race(meeting(race)))
        .toList();
  }

  private Finding ofFailure(List<Case> group, List<Race> races) {
    Case main = group.getFirst();
    FailingRun run = main.diagnosis().run();
    Failure failure = run.outcome().failure();
    List<Activity> threads = threadsOf(run);
    String summary = summary(run);
    List<String> others =
        group.stream()
            .map(
                known -> known.symptom().effect().label() + ": " + summary(known.diagnosis().run()))
            .distinct()
            .skip(1)
            .toList();
    Variable block =
        failure != null && run.symptom().effect().isHeapFault()
            ? namer.variable(failure.memory())
            : null;
    Finding.Harm harm =
        new Finding.Harm(
            StoryWriter.write(namer, main.diagnosis()),
            threads,
            block,
            excerpts(main),
            main.stall(),
            others);

    // Lines move with every edit, so they are part of an id only where names do not suffice.
    List<Frame> places = placesOf(run);
    Stream<String> names =
        places.isEmpty()
            ? races.stream().limit(1).map(this::nameOf)
            : places.stream().map(Frame::shortName);
    String kind = (main.isTimingAssumption() ? "timing " : "") + Summaries.ofSymptom(run.symptom());
    String id =
        newId(
            kind + names.sorted().toList(),
            summary + races.stream().limit(1).map(this::nameOf).toList());
    long foundAtRun =
        group.stream()
            .filter(known -> known.symptom().effect() == run.symptom().effect())
            .mapToLong(Case::foundAtRun)
            .min()
            .orElseThrow();
    return new Finding(id, foundAtRun, summary, races, harm, run.replay(main.diagnosis().order()));
  }

  private List<Activity> threadsOf(FailingRun run) {
    Failure failure = run.outcome().failure();
    if (failure == null) {
      return List.of();
    }
    if (!failure.isStuck()) {
      return List.of(namer.activity(failure.culprit(), "fails with " + Summaries.what(run)));
    }
    return failure.others().stream()
        .map(other -> namer.activity(other.step(), Actions.stuck(other)))
        .toList();
  }

  /** Where the failure shows. In a hang that is a matter of chance. */
  private List<Frame> placesOf(FailingRun run) {
    return activitiesAtFault(run).stream().map(Activity::place).distinct().toList();
  }

  private List<Activity> activitiesAtFault(FailingRun run) {
    Failure failure = run.outcome().failure();
    if (failure == null || run.symptom().effect() == Effect.HANG) {
      return List.of();
    }
    Stream<Step> steps =
        failure.isStuck()
            ? failure.others().stream()
                .map(Failure.Standing::step)
                .filter(step -> step.kind() != StepKind.JOIN)
            : Stream.of(failure.culprit());
    return steps
        .map(step -> namer.activity(step, ""))
        .filter(activity -> !activity.stack().isEmpty())
        .toList();
  }

  private String summary(FailingRun run) {
    List<Activity> atFault = activitiesAtFault(run);
    if (atFault.isEmpty()) {
      return Summaries.what(run);
    }
    String joint = run.symptom().effect() == Effect.DEADLOCK ? ", one in " : " in ";
    return Summaries.what(run) + joint + Summaries.place(atFault.getFirst());
  }

  private static List<Finding.Excerpt> excerpts(Case known) {
    Outcome.Output output = known.diagnosis().run().outcome().output();
    Outcome.Output expected = known.expected();
    if (expected != null) {
      return List.of(
          new Finding.Excerpt("usual output", expected.head()),
          new Finding.Excerpt("output in this order", output.head()));
    }
    return output.errorTail().isBlank()
        ? List.of()
        : List.of(new Finding.Excerpt("end of standard error", output.errorTail()));
  }

  private void addHarmlessRaces() {
    Map<String, List<Race>> byName = new LinkedHashMap<>();
    Map<Memory.Global, Integer> racesOfGlobal = new HashMap<>();
    for (SitePair sites : unexplained) {
      // Naming is slow, so the races of a global beyond those listed are not even named.
      if (meeting(sites).memory() instanceof Memory.Global global
          && racesOfGlobal.merge(global, 1, Integer::sum) > MOST_RACES_LISTED) {
        continue;
      }
      Race race = namer.race(meeting(sites));
      List<Race> races = byName.computeIfAbsent(nameOf(race), _ -> new ArrayList<>());
      if (races.size() < MOST_RACES_LISTED) {
        races.add(race);
      }
    }
    byName.forEach(
        (name, races) -> {
          Race first = races.getFirst();
          Proof proof = requireNonNull(proofs.get(first.sites()));
          String summary =
              first.sides().stream()
                  .map(side -> Summaries.place(side.activity()))
                  .distinct()
                  .collect(Collectors.joining(" and ", "data race in ", ""));
          Replay replay =
              new Replay(
                  Symptoms.ofRace(proof.meeting()),
                  List.of(),
                  proof.script(),
                  proof.conditions().withRecording(Recording.NOTHING));
          findings.add(
              new Finding(newId(name, summary), proof.run(), summary, races, null, replay));
        });
  }

  private String nameOf(Race race) {
    String global = race.variable().global();
    return global != null
        ? global
        : race.sides().stream().map(namer::functionOf).sorted().toList().toString();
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
