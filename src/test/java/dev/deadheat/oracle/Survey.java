package dev.deadheat.oracle;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.testing.Hunt;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The totals of an oracle's hunts over a range of programs. */
public final class Survey {
  private final Map<String, Integer> totals = new TreeMap<>();

  /** The numbers in a text such as {@code 1-500,777}. */
  public static IntStream numbers(String ranges) {
    return Stream.of(ranges.split(",", -1))
        .map(range -> range.split("-", -1))
        .flatMapToInt(
            ends ->
                IntStream.rangeClosed(
                    Integer.parseInt(ends[0]), Integer.parseInt(ends[ends.length - 1])));
  }

  public static <T> List<T> without(Collection<T> all, Collection<T> others) {
    return all.stream().filter(each -> !others.contains(each)).toList();
  }

  public void count(String what, int amount) {
    totals.merge(what, amount, Integer::sum);
  }

  /** Counts the kind and "KIND found", and prints what was missed. */
  public void countFound(String kind, Set<String> required, Set<String> reported, String story) {
    List<String> missed = without(required, reported);
    count(kind, required.size());
    count(kind + " found", required.size() - missed.size());
    if (!missed.isEmpty()) {
      System.out.println("missed " + missed + " in " + story);
    }
  }

  public int total(String what) {
    return totals.getOrDefault(what, 0);
  }

  public void assertShare(String part, String whole, int leastPercent) {
    assertThat(100 * total(part))
        .as("%s of %s", part, totals)
        .isGreaterThanOrEqualTo(leastPercent * total(whole));
  }

  @Override
  public String toString() {
    return totals.toString();
  }

  /** A hunt that claims to have run all orders may miss nothing. */
  public void checkIfExhausted(
      Hunt hunt, Collection<?> required, Collection<?> reported, String story) {
    if (hunt.report().required("stop").asText().equals("exhausted")) {
      count("exhausted hunts", 1);
      assertThat(required.stream().filter(each -> !reported.contains(each)))
          .as("missed in %s", story)
          .isEmpty();
    }
  }
}
