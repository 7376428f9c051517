package dev.deadheat.search.inputs;

import dev.deadheat.model.run.Input;
import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** The replacements that comparisons suggest and that have not been tried, the likeliest first. */
final class Leads {
  /**
   * An edit of {@code base}, which is the kept input {@code parent} or was made from it.
   *
   * @param matches how many comparisons of the run on the base found their values equal
   * @param streak how many replacements in a row led to the base
   */
  record Lead(
      Input parent,
      Input base,
      Replacements.Guess guess,
      int matches,
      int streak,
      int rank,
      long age) {
    Input input() {
      return new Input(guess.edit().applyTo(base.bytes()));
    }
  }

  private static final int MOST_OF_A_KEPT_INPUT = 192;
  private static final int MOST_OF_A_VARIATION = 6;
  private static final int MOST_WAITING = 1 << 14;
  private static final long MOST_WAITING_BYTES = 64L << 20;
  private static final int LONGEST_STREAK = 64;

  /** Bytes that were right already are skipped by a streak, up to this many. */
  private static final int WIDEST_GAP = 8;

  /** Bounds the search of long inputs, which takes time for each comparison. */
  private static final int MOST_SEARCHED_BYTES = 1 << 22;

  private static final int MOST_SEARCHED = 2048;

  private static final int DOUBT_OF_KNOWN = 8;
  private static final int FILTER_BITS = 1 << 23;

  private final TreeSet<Lead> waiting =
      new TreeSet<>(Comparator.comparingInt(Lead::rank).thenComparingLong(Lead::age));

  /** Hashes of the comparisons seen so far. A collision only costs a lead its rank. */
  private final BitSet known = new BitSet();

  private long count;

  /** Of edits, and of bases that nothing else holds on to. */
  private long waitingBytes;

  @Nullable Lead poll() {
    return forget(waiting.pollFirst());
  }

  /** For a kept input. Returns its comparisons, those that no earlier run made first. */
  List<Comparison> addAll(Input input, Feedback feedback, boolean isUrgent) {
    List<Comparison> comparisons = newFirst(feedback);
    int rank = 0;
    for (Replacements.Guess guess : best(input, comparisons, MOST_OF_A_KEPT_INPUT)) {
      add(new Lead(input, input, guess, feedback.matches, 0, isUrgent ? rank / 2 : rank, count));
      rank++;
    }
    remember(feedback);
    return comparisons;
  }

  /** For a mutant that was not kept. It may have made a comparison's place in it plain. */
  void addFew(Input parent, Input input, Feedback feedback) {
    List<Comparison> fresh = feedback.mismatches.stream().filter(this::isNew).toList();
    int rank = MOST_OF_A_VARIATION;
    for (Replacements.Guess guess : best(input, fresh, MOST_OF_A_VARIATION)) {
      add(new Lead(parent, input, guess, feedback.matches, 0, rank++, count));
    }
  }

  /**
   * A loop that compares byte by byte takes no new branch until the last is right. So a replacement
   * that made one more comparison match is followed by one just behind it.
   */
  void follow(Lead lead, Input input, Feedback feedback) {
    if (feedback.matches <= lead.matches() || lead.streak() == LONGEST_STREAK) {
      return;
    }
    byte[] bytes = input.bytes();
    int end = lead.guess().edit().end();
    int width = lead.guess().cause().left.length;
    // The pieces of an inlined memcmp may overlap, and the last may be narrower.
    boolean isPiece = lead.guess().edit().inserted.length >= Integer.BYTES;
    Replacements near =
        new Replacements(
            Arrays.copyOf(bytes, Math.min(bytes.length, end + WIDEST_GAP + width)),
            isPiece ? lead.guess().edit().start + 1 : end);
    int streak = lead.streak() + 1;
    feedback.mismatches.reversed().stream()
        .filter(comparison -> isPiece || comparison.left.length == width)
        .limit(MOST_SEARCHED)
        .flatMap(comparison -> near.guesses(comparison).stream())
        .filter(guess -> guess.edit().start <= end + WIDEST_GAP)
        .min(
            Comparator.<Replacements.Guess>comparingInt(
                guess -> guess.doubt() + (isNew(guess.cause()) ? 0 : 1)))
        .map(
            guess ->
                new Lead(lead.parent(), input, guess, feedback.matches, streak, lead.rank(), count))
        .ifPresent(this::add);
  }

  private List<Replacements.Guess> best(Input input, List<Comparison> comparisons, int most) {
    Replacements replacements = new Replacements(input.bytes(), 0);
    Set<Edit> edits = new HashSet<>();
    return comparisons.stream()
        .limit(Math.clamp(MOST_SEARCHED_BYTES / (input.length() + 1), 32, MOST_SEARCHED))
        .flatMap(comparison -> replacements.guesses(comparison).stream())
        .sorted(
            Comparator.comparingInt(
                guess -> guess.doubt() + (isNew(guess.cause()) ? 0 : DOUBT_OF_KNOWN)))
        .filter(guess -> edits.add(guess.edit()))
        .limit(most)
        .toList();
  }

  /** A program gives up on an input soon after the comparison that it fails, so late ones lead. */
  private List<Comparison> newFirst(Feedback feedback) {
    return feedback.mismatches.reversed().stream()
        .sorted(Comparator.comparing(each -> !isNew(each)))
        .toList();
  }

  private boolean isNew(Comparison comparison) {
    return !known.get(Math.floorMod(comparison.hashCode(), FILTER_BITS));
  }

  private void remember(Feedback feedback) {
    feedback.mismatches.forEach(each -> known.set(Math.floorMod(each.hashCode(), FILTER_BITS)));
  }

  private void add(Lead lead) {
    count++;
    waiting.add(lead);
    waitingBytes += ownBytes(lead);
    while (waiting.size() > MOST_WAITING || waitingBytes > MOST_WAITING_BYTES) {
      forget(waiting.pollLast());
    }
  }

  private @Nullable Lead forget(@Nullable Lead lead) {
    waitingBytes -= lead == null ? 0 : ownBytes(lead);
    return lead;
  }

  private static int ownBytes(Lead lead) {
    return lead.guess().edit().inserted.length
        + (lead.base().equals(lead.parent()) ? 0 : lead.base().length());
  }
}
