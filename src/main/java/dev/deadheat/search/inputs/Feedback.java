package dev.deadheat.search.inputs;

import dev.deadheat.model.run.FeedbackSink;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.SequencedSet;

/** What one run told of its branches and comparisons. */
final class Feedback implements FeedbackSink {
  final LongList branches = new LongArrayList();

  /** Those whose two values differed, in the order of the run. */
  final SequencedSet<Comparison> mismatches = new LinkedHashSet<>();

  /** How many comparisons found their values equal. */
  int matches;

  @Override
  public void branch(long branch) {
    branches.add(branch);
  }

  @Override
  public void comparison(byte[] left, byte[] right) {
    if (Arrays.equals(left, right)) {
      matches++;
    } else {
      mismatches.add(new Comparison(left, right));
    }
  }
}
