package dev.deadheat.analysis.races;

import dev.deadheat.analysis.locks.FoundLocks;
import dev.deadheat.model.finding.Funnel;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.Step;
import it.unimi.dsi.fastutil.longs.Long2ObjectMap;
import it.unimi.dsi.fastutil.longs.Long2ObjectOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.Collections;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** All pairs of conflicting sites that runs have shown, and how far each got in the funnel. */
public final class Catalog {
  /** Tries for each kind of candidate at two sites, which differ in context or stored value. */
  private static final int MOST_VARIANTS = 6;

  /** Tries for each kind of single step in one context, which differ in thread or arrival. */
  private static final int MOST_SINGLE_STEPS = 4;

  private static final int MOST_PAIRS = 500_000;

  /** Keeps the candidates in proportion to the sites, where many sites share one variable. */
  private static final int MOST_RIVALS = 32;

  /** One pair of sites. */
  static final class Entry {
    private final LongSet variants = new LongOpenHashSet(2);
    private final Map<Candidate.Kind, Integer> variantCounts = new EnumMap<>(Candidate.Kind.class);
    private boolean isAccessPair;
    private boolean passedLockset;
    private boolean isRoot;
    private boolean isCheck;
    private boolean wasUnordered;

    /** The variant's number among its kind; -1 if it is known already, or one too many. */
    int addVariant(Candidate.Kind kind, long key) {
      int count = variantCounts.getOrDefault(kind, 0);
      if (count >= MOST_VARIANTS || !variants.add(key)) {
        return -1;
      }
      variantCounts.put(kind, count + 1);
      return count;
    }

    /** Returns whether it is the first time that happens-before leaves the two unordered. */
    boolean noteUnordered() {
      boolean isFirst = !wasUnordered;
      wasUnordered = true;
      return isFirst;
    }

    boolean isCheck() {
      return isCheck;
    }
  }

  private final Predicate<Site> feedsBranch;
  private final FoundLocks foundLocks;
  private final Long2ObjectMap<Entry> entries = new Long2ObjectOpenHashMap<>();
  private final Map<Site, Set<Site>> rivals = new HashMap<>();
  private final Map<Site, Map<ThreadName, Long>> arrivals = new HashMap<>();
  private final Set<Set<Site>> cycles = new HashSet<>();

  private final Map<List<Object>, Set<List<Chain>>> singleSteps = new HashMap<>();
  private final BusySites busySites = new BusySites();
  private final Set<Site> sharedSites = new LinkedHashSet<>();
  private final Set<Site> reuseSites = new LinkedHashSet<>();
  private Set<Site> sharedSitesCopy = Set.of();
  private Predicate<Candidate> favoured = _ -> false;
  private ToIntFunction<Step> remoteness = _ -> 0;
  private UnaryOperator<Context> place = context -> context;
  private int analysedRuns;
  private int accessPairs;
  private int afterLockset;
  private int rootPairs;
  private int checkPairs;
  private int deepPairs;

  /** {@code feedsBranch} tells whether the value read at a site reaches a branch. */
  public Catalog(Predicate<Site> feedsBranch, FoundLocks foundLocks) {
    this.foundLocks = foundLocks;
    this.feedsBranch = feedsBranch;
  }

  /** Begins the analysis of a run of this plan. */
  public TraceAnalysis analyse(Plan plan) {
    analysedRuns++;
    return new TraceAnalysis(this, foundLocks, plan);
  }

  /** These candidates are to be tried before all others. */
  public void favour(Predicate<Candidate> candidates) {
    favoured = candidates;
  }

  public boolean isFavoured(Candidate candidate) {
    return favoured.test(candidate);
  }

  /** Pairs are told apart by these callers of their steps, where many share one site. */
  public void placeStepsBy(UnaryOperator<Context> caller) {
    place = caller;
  }

  public void measureRemotenessBy(ToIntFunction<Step> measure) {
    remoteness = measure;
  }

  /**
   * Whether the step is of no work that the user has set, or that such work has queued: as in a
   * runtime.
   */
  public boolean isRemote(Step step) {
    return remoteness.applyAsInt(step) > 1;
  }

  /** How far its two steps are from the work that the user has set. */
  public int remotenessOf(Candidate candidate) {
    return remoteness.applyAsInt(candidate.first()) + remoteness.applyAsInt(candidate.second());
  }

  public Funnel funnel(int callPairs) {
    return new Funnel(
        accessPairs,
        afterLockset,
        rootPairs,
        checkPairs,
        deepPairs,
        callPairs,
        foundLocks.confirmedCount());
  }

  /** The sites of all root pairs and conflicting atomics. */
  public Set<Site> sharedSites() {
    if (sharedSitesCopy.size() != sharedSites.size()) {
      sharedSitesCopy = Collections.unmodifiableSet(new LinkedHashSet<>(sharedSites));
    }
    return sharedSitesCopy;
  }

  /** The sites that form a candidate with this one. */
  public Set<Site> rivalsOf(Site site) {
    return Collections.unmodifiableSet(rivals.getOrDefault(site, Set.of()));
  }

  /** The most times that each thread has come to the site in one run. */
  public Map<ThreadName, Long> arrivalsAt(Site site) {
    return Collections.unmodifiableMap(arrivals.getOrDefault(site, Map.of()));
  }

  /** The allocations that could have been given a freed block, beside other threads. */
  public List<Site> reuseSites() {
    return List.copyOf(reuseSites);
  }

  void addReuseSite(Site site) {
    if (site.isInFile()) {
      reuseSites.add(site);
    }
  }

  public BusySites busySites() {
    return busySites;
  }

  boolean isFirstRun() {
    return analysedRuns == 1;
  }

  /** Null for a new pair once the catalog is full. */
  @Nullable Entry entry(Step a, Step b) {
    long key = unordered(place.apply(a.context()).siteId(), place.apply(b.context()).siteId());
    return entries.size() < MOST_PAIRS
        ? entries.computeIfAbsent(key, _ -> new Entry())
        : entries.get(key);
  }

  boolean areBothCrowded(Site a, Site b) {
    return rivalsOf(a).size() >= MOST_RIVALS
        && rivalsOf(b).size() >= MOST_RIVALS
        && !rivalsOf(a).contains(b);
  }

  void countAccessPair(Entry entry, boolean passedLockset) {
    accessPairs += entry.isAccessPair ? 0 : 1;
    afterLockset += passedLockset && !entry.passedLockset ? 1 : 0;
    entry.isAccessPair = true;
    entry.passedLockset |= passedLockset;
  }

  void countRootPair(Entry entry, Step a, Step b) {
    if (entry.isRoot) {
      return;
    }
    entry.isRoot = true;
    entry.isCheck = isCheck(a) || isCheck(b);
    rootPairs++;
    checkPairs += entry.isCheck ? 1 : 0;
    deepPairs += isFirstRun() ? 0 : 1;
    addSharedSites(a, b);
  }

  void addSharedSites(Step a, Step b) {
    sharedSites.add(a.site());
    sharedSites.add(b.site());
  }

  private boolean isCheck(Step step) {
    return step.kind().isRead() && feedsBranch.test(step.site());
  }

  void addRivals(Site a, Site b) {
    rivals.computeIfAbsent(a, _ -> new LinkedHashSet<>()).add(b);
    rivals.computeIfAbsent(b, _ -> new LinkedHashSet<>()).add(a);
  }

  void addArrivals(Step last) {
    arrivals
        .computeIfAbsent(last.site(), _ -> new LinkedHashMap<>())
        .merge(last.thread().name(), (long) last.nth(), Math::max);
  }

  boolean addSingleStep(SingleStepCandidate singleStep) {
    Set<List<Chain>> known =
        singleSteps.computeIfAbsent(
            List.of(singleStep.kind(), singleStep.step().context().id()), _ -> new HashSet<>());
    return known.size() < MOST_SINGLE_STEPS && known.add(singleStep.chains());
  }

  boolean addCycle(List<Step> cycle) {
    return cycles.add(cycle.stream().map(Step::site).collect(Collectors.toSet()));
  }

  private static long unordered(int a, int b) {
    return (long) Math.min(a, b) << Integer.SIZE | Math.max(a, b);
  }
}
