package dev.deadheat.analysis.calls;

import dev.deadheat.model.run.CallSink;
import it.unimi.dsi.fastutil.longs.Long2LongMap;
import it.unimi.dsi.fastutil.longs.Long2LongOpenHashMap;
import it.unimi.dsi.fastutil.longs.LongArrayList;
import it.unimi.dsi.fastutil.longs.LongList;

/** The concurrent call pairs of a whole hunt. */
public final class CallCoverage {
  private final CallGraph calls = new CallGraph();
  private final CallGraph functions = new CallGraph();
  private final Long2LongMap callees = new Long2LongOpenHashMap();
  private final boolean isGuidedByFunctions;

  /** Pairs are always counted with their contexts, but a search may be guided without them. */
  public CallCoverage(boolean isGuidedByFunctions) {
    this.isGuidedByFunctions = isGuidedByFunctions;
  }

  /** Takes in one run, and passes what is new on to the journal. */
  public final class Run implements CallSink {
    private final CallSink journal;
    private final LongList guiding = new LongArrayList();
    private int count;

    private Run(CallSink journal) {
      this.journal = journal;
    }

    @Override
    public void call(long call, long function) {
      if (!callees.containsKey(call)) {
        callees.put(call, function);
        calls.number(call);
        journal.call(call, function);
      }
    }

    @Override
    public void adjacent(long first, long second) {
      if (calls.connect(calls.number(first), calls.number(second))) {
        journal.adjacent(first, second);
      }
      if (isGuidedByFunctions) {
        functions.connect(function(first), function(second));
      }
    }

    @Override
    public void concurrent(long first, long second) {
      long pair = CallGraph.pair(calls.number(first), calls.number(second));
      if (!calls.cover(pair)) {
        return;
      }
      count++;
      journal.concurrent(first, second);
      long guide = isGuidedByFunctions ? CallGraph.pair(function(first), function(second)) : pair;
      if (!isGuidedByFunctions || functions.cover(guide)) {
        guiding.add(guide);
      }
    }

    public int newPairCount() {
      return count;
    }

    /** The new pairs of the guiding graph. */
    public LongList newGuidingPairs() {
      return guiding;
    }
  }

  public Run beginRun(CallSink journal) {
    return new Run(journal);
  }

  private int function(long call) {
    return functions.number(callees.get(call));
  }

  public CallGraph guide() {
    return isGuidedByFunctions ? functions : calls;
  }

  public int pairCount() {
    return calls.coveredCount();
  }
}
