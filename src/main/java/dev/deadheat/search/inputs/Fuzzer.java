package dev.deadheat.search.inputs;

import dev.deadheat.model.run.Input;
import dev.deadheat.model.run.Outcome;
import it.unimi.dsi.fastutil.longs.LongOpenHashSet;
import it.unimi.dsi.fastutil.longs.LongSet;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;

/**
 * Proposes inputs, and keeps those that reach something new. It goes by counts and never by the
 * clock, so a seed repeats its choices. Several trials may be under way, but calls must not
 * overlap.
 */
public final class Fuzzer {
  /** Of this many trials, one is a random mutation even while replacements wait. */
  private static final int MUTATION_PERIOD = 3;

  private static final int VARIATION_PERIOD = 32;
  private static final int PADDING = 64;
  private static final int COMPARISONS_AN_INPUT = 64;

  /** Mutants may grow by a byte in this many trials, so that short ones are tried first. */
  private static final int TRIALS_A_BYTE = 4;

  /** Call pairs can number millions. Beyond this, only new branches earn an input a place. */
  private static final long MOST_BYTES_FOR_CALL_PAIRS = 128L << 20;

  private final List<Input> seeds;
  private final SplittableRandom random;
  private final Havoc havoc;
  private final Corpus corpus = new Corpus();
  private final Leads leads = new Leads();
  private final LongSet branches = new LongOpenHashSet();
  private final Deque<Input> unsurveyed = new ArrayDeque<>();
  private final Deque<Input> unpadded = new ArrayDeque<>();
  private final int firstLongest;
  private long trials;

  /** There must be at least one seed. */
  public Fuzzer(List<Input> seeds, List<byte[]> dictionary, long seed) {
    this.seeds = List.copyOf(seeds);
    random = new SplittableRandom(seed);
    havoc = new Havoc(random, dictionary, this::anyInput);
    firstLongest = 2 * seeds.stream().mapToInt(Input::length).max().orElseThrow() + 4 * PADDING;
  }

  /** For a target that reports no comparisons, where only mutation is of use. */
  public Trial nextWithoutComparisons() {
    return hasSeedsLeft() ? next() : mutation();
  }

  public boolean hasSeedsLeft() {
    return trials < seeds.size();
  }

  /** First each seed once, in order. */
  public Trial next() {
    long number = trials++;
    if (number < seeds.size()) {
      return new Trial(Trial.Purpose.SEED, seeds.get((int) number), null, null);
    }
    if (number % MUTATION_PERIOD == 0) {
      return mutation();
    }
    Input kept = unsurveyed.poll();
    if (kept != null) {
      return new Trial(Trial.Purpose.SURVEY, kept, kept, null);
    }
    Leads.Lead lead = leads.poll();
    if (lead != null) {
      return new Trial(Trial.Purpose.REPLACEMENT, lead.input(), lead.parent(), lead);
    }
    kept = unpadded.poll();
    return kept == null ? mutation() : padding(kept);
  }

  private Trial mutation() {
    // If every seed has failed, a mutant of one may not.
    Corpus.Entry entry = corpus.entries().isEmpty() ? null : corpus.next();
    Input parent = entry == null ? anyInput() : entry.input;
    int longest =
        Math.clamp(firstLongest + trials / TRIALS_A_BYTE, parent.length(), Input.MOST_BYTES);
    return new Trial(
        random.nextInt(VARIATION_PERIOD) == 0 ? Trial.Purpose.VARIATION : Trial.Purpose.MUTATION,
        havoc.mutate(parent, entry == null ? List.of() : entry.comparisons, longest),
        parent,
        null);
  }

  /** Shows the place of a value that the program looks for beyond the input's end. */
  private Trial padding(Input kept) {
    byte[] padded = new Edit(kept.length(), 0, havoc.randomBytes(PADDING)).applyTo(kept.bytes());
    return new Trial(Trial.Purpose.VARIATION, new Input(padded), kept, null);
  }

  private Input anyInput() {
    List<Corpus.Entry> entries = corpus.entries();
    return entries.isEmpty()
        ? seeds.get(random.nextInt(seeds.size()))
        : entries.get(random.nextInt(entries.size())).input;
  }

  /**
   * Takes the run of a trial, and returns whether its input is newly kept. One on which the program
   * did not exit never is, and its branches stay to be found.
   */
  public boolean learn(Trial trial, long newCallPairs, Outcome outcome) {
    if (outcome.ending() == Outcome.Ending.ABANDONED) {
      return false;
    }
    boolean isNewlyKept =
        outcome.ending() == Outcome.Ending.EXITED
            && keep(trial, newCallPairs, outcome.tally().steps());
    Corpus.Entry entry = corpus.find(trial.input());
    Input parent = trial.parent();
    if (trial.purpose() == Trial.Purpose.MUTATION) {
      if (isNewlyKept) {
        unsurveyed.add(trial.input());
      }
    } else if (entry != null && (isNewlyKept || trial.purpose() == Trial.Purpose.SURVEY)) {
      List<Comparison> comparisons =
          leads.addAll(entry.input, trial.feedback(), entry.merit() == Corpus.Merit.CALL_PAIRS);
      entry.comparisons = comparisons.stream().limit(COMPARISONS_AN_INPUT).toList();
      unpadded.add(entry.input);
    } else if (trial.lead() != null) {
      leads.follow(trial.lead(), trial.input(), trial.feedback());
    } else if (parent != null && outcome.ending() == Outcome.Ending.EXITED) {
      leads.addFew(parent, trial.input(), trial.feedback());
    }
    return isNewlyKept;
  }

  private boolean keep(Trial trial, long newCallPairs, long steps) {
    boolean hasNewBranches = branches.addAll(trial.feedback().branches);
    Corpus.Merit merit =
        newCallPairs > 0
            ? Corpus.Merit.CALL_PAIRS
            : hasNewBranches ? Corpus.Merit.BRANCHES : Corpus.Merit.NONE;
    Corpus.Entry known = corpus.find(trial.input());
    if (known != null) {
      if (merit != Corpus.Merit.NONE) {
        corpus.reward(known, merit);
      }
      return false;
    }
    boolean isWorthKeeping =
        trial.purpose() == Trial.Purpose.SEED
            || hasNewBranches
            || (newCallPairs > 0 && corpus.bytes() < MOST_BYTES_FOR_CALL_PAIRS);
    if (isWorthKeeping) {
      corpus.add(trial.input(), merit, steps);
    }
    return isWorthKeeping;
  }

  /** Tells of new call pairs that a kept input gave under another plan. */
  public void credit(Input input, long newCallPairs) {
    Corpus.Entry entry = corpus.find(input);
    if (entry != null && newCallPairs > 0) {
      corpus.reward(entry, Corpus.Merit.CALL_PAIRS);
    }
  }

  /** How many were taken. A branch counts once for each range of how often a run took it. */
  public int branches() {
    return branches.size();
  }

  /** In the order in which they were kept. */
  public List<Input> kept() {
    return corpus.entries().stream().map(entry -> entry.input).toList();
  }
}
