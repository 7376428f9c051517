package dev.deadheat.analysis.races;

import java.util.Arrays;

/** For each thread, the last of its epochs that is known to have ended. */
final class VectorClock {
  private int[] epochs = new int[0];

  int get(int thread) {
    return thread < epochs.length ? epochs[thread] : 0;
  }

  void tick(int thread) {
    grow(thread + 1);
    epochs[thread]++;
  }

  void learn(VectorClock other) {
    grow(other.epochs.length);
    for (int thread = 0; thread < other.epochs.length; thread++) {
      epochs[thread] = Math.max(epochs[thread], other.epochs[thread]);
    }
  }

  private void grow(int length) {
    if (length > epochs.length) {
      epochs = Arrays.copyOf(epochs, length);
    }
  }
}
