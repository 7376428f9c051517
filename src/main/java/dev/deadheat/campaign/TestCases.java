package dev.deadheat.campaign;

import dev.deadheat.model.finding.SearchState;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.RunOptions;
import dev.deadheat.search.Observation;
import dev.deadheat.search.Search;
import dev.deadheat.search.SharedState;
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
import java.util.Optional;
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

  /** A kernel's runs are few, and each kept input brings thousands of candidates. */
  private static final int KERNEL_RUNS_A_TRIAL = 8;

  private final Settings settings;
  private final SharedState known;
  private final boolean isOfKernel;
  private final Plan base;
  private final long seed;
  private final SplittableRandom random;
  private final @Nullable Fuzzer fuzzer;
  private final List<InputSearch> inputSearches = new ArrayList<>();
  private final List<InputSearch> threaded = new ArrayList<>();
  private final Deque<InputSearch> directed = new ArrayDeque<>();
  private final Map<Input, InputSearch> byInput = new HashMap<>();
  private final List<Input> earlierInputs;
  private final List<SearchState.Lead> earlierLeads;
  private Set<Site> tolerated = Set.of();
  private long chosen;

  TestCases(
      Settings settings,
      SharedState known,
      Plan base,
      long seed,
      SearchState earlier,
      boolean isOfKernel) {
    this.isOfKernel = isOfKernel;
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
      keep(newSearch(RunLimits.first(settings)), base);
    }
  }

  private InputSearch newSearch(RunOptions runOptions) {
    Search search =
        Search.of(
            settings.strategy(),
            known,
            runOptions.input(),
            seed + inputSearches.size(),
            !settings.stopsAtFirstFailure(),
            settings.memoryModel(),
            isOfKernel);
    return new InputSearch(search, runOptions.tolerating(tolerated), base);
  }

  private void keep(InputSearch inputSearch, Plan plan) {
    Input input = inputSearch.input();
    inputSearches.add(inputSearch);
    if (input != null) {
      byInput.put(input, inputSearch);
    }
    if (input != null && !inputSearch.hasThreads) {
      return;
    }
    threaded.add(inputSearch);
    directed.add(inputSearch);
    Stream<Plan> earlier =
        earlierLeads.stream()
            .filter(lead -> Objects.equals(lead.input(), input))
            .map(SearchState.Lead::plan);
    Stream.concat(Stream.of(base, plan), earlier).distinct().forEach(inputSearch.leads::add);
    earlierLeads.removeIf(lead -> Objects.equals(lead.input(), input));
  }

  TestCase next() {
    long turn = chosen++;
    if (fuzzer != null
        && (turn % (isOfKernel && !fuzzer.hasSeedsLeft() ? KERNEL_RUNS_A_TRIAL : 2) == 0
            || threaded.isEmpty())) {
      return trial(isOfKernel ? fuzzer.nextWithoutComparisons() : fuzzer.next());
    }
    InputSearch inputSearch = turn % 8 == 7 || directed.isEmpty() ? contender() : nextDirected();
    Plan lead = inputSearch.leads.poll();
    if (lead != null) {
      return new TestCase(inputSearch, lead, true, null);
    }
    Plan plan =
        inputSearch.search.propose().orElseGet(() -> Plan.of(Policy.nonPreemptive(seed + chosen)));
    return new TestCase(inputSearch, plan, false, null);
  }

  private TestCase trial(Trial trial) {
    InputSearch parent = byInput.get(trial.parent());
    RunOptions limits = parent == null ? RunLimits.first(settings) : parent.runOptions;
    Plan plan = parent != null && random.nextInt(PARENTS_PLAN_ONE_IN) == 0 ? parent.bestPlan : base;
    return new TestCase(newSearch(limits.withInput(trial.input())), plan, false, trial);
  }

  private InputSearch nextDirected() {
    InputSearch inputSearch = directed.remove();
    if (inputSearch.hasDirectedWork()) {
      directed.add(inputSearch);
    }
    return inputSearch;
  }

  private InputSearch contender() {
    return Stream.generate(() -> threaded.get(random.nextInt(threaded.size())))
        .limit(CONTENDERS)
        .max(Comparator.comparingDouble(inputSearch -> inputSearch.credit))
        .orElseThrow();
  }

  /** Returns whether a new input was kept. */
  boolean learn(TestCase test, Observation observation, int newCallPairs) {
    InputSearch inputSearch = test.inputSearch();
    Input input = inputSearch.input();
    Trial trial = test.trial();
    boolean wasDirected = inputSearch.hasDirectedWork();
    inputSearch.note(test.plan(), observation.outcome(), newCallPairs);
    inputSearch.search.learn(observation);
    if (fuzzer == null || input == null) {
      return false;
    }
    if (trial == null) {
      fuzzer.credit(input, newCallPairs);
      if (!wasDirected && inputSearch.hasDirectedWork() && !directed.contains(inputSearch)) {
        directed.add(inputSearch);
      }
      return false;
    }
    boolean isKept = fuzzer.learn(trial, newCallPairs, observation.outcome());
    if (isKept) {
      inputSearch.runOptions =
          RunLimits.after(observation.outcome(), settings, inputSearch.runOptions);
      keep(inputSearch, test.plan());
    }
    return isKept;
  }

  Set<Site> tolerated() {
    return tolerated;
  }

  /** Runs now get further, so each input's first is made again. */
  void tolerate(Set<Site> sites) {
    tolerated = sites;
    for (InputSearch inputSearch : inputSearches) {
      inputSearch.runOptions =
          RunLimits.first(settings).tolerating(sites).withInput(inputSearch.input());
    }
    threaded.forEach(inputSearch -> inputSearch.leads.addFirst(base));
  }

  /** That of a program with one input. */
  Optional<Search> soleSearch() {
    return fuzzer == null ? Optional.of(inputSearches.getFirst().search) : Optional.empty();
  }

  int candidatesTried() {
    return threaded.stream().mapToInt(inputSearch -> inputSearch.search.candidatesTried()).sum();
  }

  int candidatesLeft() {
    return threaded.stream().mapToInt(inputSearch -> inputSearch.search.candidatesLeft()).sum();
  }

  int inputCount() {
    return byInput.size();
  }

  int branches() {
    return fuzzer == null ? 0 : fuzzer.branches();
  }

  /** What was kept before a resume stays, even if this part has not come to it yet. */
  SearchState state(int parts) {
    List<SearchState.Lead> leads = new ArrayList<>();
    for (InputSearch inputSearch : threaded) {
      Stream.concat(inputSearch.leads.stream(), inputSearch.search.pairs().leads().stream())
          .filter(plan -> !plan.equals(base))
          .forEach(plan -> leads.add(new SearchState.Lead(inputSearch.input(), plan)));
    }
    leads.addAll(earlierLeads);
    Stream<Input> kept = fuzzer == null ? Stream.empty() : fuzzer.kept().stream();
    List<Input> inputs = Stream.concat(earlierInputs.stream(), kept).distinct().toList();
    return new SearchState(parts, inputs, known.triedOrders().entries(), leads);
  }
}
