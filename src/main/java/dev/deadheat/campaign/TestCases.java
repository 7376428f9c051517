package dev.deadheat.campaign;

import dev.deadheat.model.Conditions;
import dev.deadheat.model.Input;
import dev.deadheat.model.Plan;
import dev.deadheat.model.Policy;
import dev.deadheat.model.SearchState;
import dev.deadheat.model.Site;
import dev.deadheat.search.Knowledge;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Search;
import dev.deadheat.search.inputs.Fuzzer;
import dev.deadheat.search.inputs.Trial;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Chooses what to run next: a new input, or a new plan for an input that was kept (CONZZER IV-C).
 */
final class TestCases {
  /** Of this many kept inputs, drawn at random, the one that lately gave most call pairs runs. */
  private static final int CONTENDERS = 3;

  /** A hold seldom fits another input, so most new inputs run under the first plan. */
  private static final int PARENTS_PLAN_ONE_IN = 4;

  private final Settings settings;
  private final Knowledge known;
  private final Plan base;
  private final long seed;
  private final SplittableRandom random;
  private final @Nullable Fuzzer fuzzer;
  private final List<Subject> subjects = new ArrayList<>();
  private final List<Subject> threaded = new ArrayList<>();
  private final Deque<Subject> directed = new ArrayDeque<>();
  private final Map<Input, Subject> byInput = new HashMap<>();
  private final List<Input> earlierInputs;
  private final List<SearchState.Lead> earlierLeads;
  private Set<Site> tolerated = Set.of();
  private long chosen;

  TestCases(Settings settings, Knowledge known, Plan base, long seed, SearchState earlier) {
    this.settings = settings;
    this.known = known;
    this.base = base;
    this.seed = seed;
    random = new SplittableRandom(seed).split();
    earlierInputs = earlier.inputs();
    earlierLeads = new ArrayList<>(earlier.leads());
    List<Input> seeds =
        Stream.concat(earlierInputs.stream(), settings.inputs().stream()).distinct().toList();
    fuzzer = settings.isFuzzing() ? new Fuzzer(seeds, settings.dictionary(), seed) : null;
    if (fuzzer == null) {
      keep(newSubject(RunLimits.first(settings)), base);
    }
  }

  private Subject newSubject(Conditions conditions) {
    Search search =
        Search.of(
            settings.strategy(),
            known,
            conditions.input(),
            seed + subjects.size(),
            !settings.stopsAtFirstFailure());
    return new Subject(search, conditions.tolerating(tolerated), base);
  }

  private void keep(Subject subject, Plan plan) {
    Input input = subject.input();
    subjects.add(subject);
    if (input != null) {
      byInput.put(input, subject);
    }
    if (input != null && !subject.hasThreads) {
      return;
    }
    threaded.add(subject);
    directed.add(subject);
    Stream<Plan> earlier =
        earlierLeads.stream()
            .filter(lead -> Objects.equals(lead.input(), input))
            .map(SearchState.Lead::plan);
    Stream.concat(Stream.of(base, plan), earlier).distinct().forEach(subject.leads::add);
    earlierLeads.removeIf(lead -> Objects.equals(lead.input(), input));
  }

  TestCase next() {
    long turn = chosen++;
    if (fuzzer != null && (turn % 2 == 0 || threaded.isEmpty())) {
      return trial(fuzzer.next());
    }
    Subject subject = turn % 8 == 7 || directed.isEmpty() ? contender() : nextDirected();
    Plan lead = subject.leads.poll();
    if (lead != null) {
      return new TestCase(subject, lead, true, null);
    }
    Plan plan =
        subject.search.strategy().propose().orElseGet(() -> Plan.of(Policy.calm(seed + chosen)));
    return new TestCase(subject, plan, false, null);
  }

  private TestCase trial(Trial trial) {
    Subject parent = byInput.get(trial.parent());
    Conditions limits = parent == null ? RunLimits.first(settings) : parent.conditions;
    Plan plan = parent != null && random.nextInt(PARENTS_PLAN_ONE_IN) == 0 ? parent.bestPlan : base;
    return new TestCase(newSubject(limits.withInput(trial.input())), plan, false, trial);
  }

  private Subject nextDirected() {
    Subject subject = directed.remove();
    if (subject.hasDirectedWork()) {
      directed.add(subject);
    }
    return subject;
  }

  private Subject contender() {
    return Stream.generate(() -> threaded.get(random.nextInt(threaded.size())))
        .limit(CONTENDERS)
        .max(Comparator.comparingDouble(subject -> subject.credit))
        .orElseThrow();
  }

  /** Returns whether a new input was kept. */
  boolean learn(TestCase test, Observation observation, int newCallPairs) {
    Subject subject = test.subject();
    Input input = subject.input();
    Trial trial = test.trial();
    boolean wasDirected = subject.hasDirectedWork();
    subject.note(test.plan(), observation.outcome(), newCallPairs);
    subject.search.strategy().learn(observation);
    if (fuzzer == null || input == null) {
      return false;
    }
    if (trial == null) {
      fuzzer.credit(input, newCallPairs);
      if (!wasDirected && subject.hasDirectedWork() && !directed.contains(subject)) {
        directed.add(subject);
      }
      return false;
    }
    boolean isKept = fuzzer.learn(trial, newCallPairs, observation.outcome());
    if (isKept) {
      subject.conditions = RunLimits.after(observation.outcome(), settings, subject.conditions);
      keep(subject, test.plan());
    }
    return isKept;
  }

  Set<Site> tolerated() {
    return tolerated;
  }

  /** Runs now get further, so each input's first is made again. */
  void tolerate(Set<Site> sites) {
    tolerated = sites;
    for (Subject subject : subjects) {
      subject.conditions = RunLimits.first(settings).tolerating(sites).withInput(subject.input());
    }
    threaded.forEach(subject -> subject.leads.addFirst(base));
  }

  int candidatesTried() {
    return threaded.stream().mapToInt(subject -> subject.search.pairs().candidatesTried()).sum();
  }

  int candidatesLeft() {
    return threaded.stream().mapToInt(subject -> subject.search.pairs().candidatesLeft()).sum();
  }

  int inputCount() {
    return byInput.size();
  }

  int branches() {
    return fuzzer == null ? 0 : fuzzer.branches();
  }

  /** What an earlier sitting kept stays, even if this one has not come to it yet. */
  SearchState state(int sittings) {
    List<SearchState.Lead> leads = new ArrayList<>();
    for (Subject subject : threaded) {
      Stream.concat(subject.leads.stream(), subject.search.pairs().leads().stream())
          .filter(plan -> !plan.equals(base))
          .forEach(plan -> leads.add(new SearchState.Lead(subject.input(), plan)));
    }
    leads.addAll(earlierLeads);
    Stream<Input> kept = fuzzer == null ? Stream.empty() : fuzzer.kept().stream();
    List<Input> inputs = Stream.concat(earlierInputs.stream(), kept).distinct().toList();
    return new SearchState(sittings, inputs, known.ledger().entries(), leads);
  }
}
