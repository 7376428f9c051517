package dev.deadheat.model.identity;

import dev.deadheat.model.finding.Finding;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Stream;

/**
 * Gives the findings of several reports one id for each bug: that of its first finding, with a
 * number added if another bug has it.
 *
 * @param <T> what tells whether two findings come from the same code
 */
public final class SharedIds<T> {
  private record Claim<T>(String id, Bug bug, T origin) {}

  private final BiPredicate<T, T> mayShare;
  private final Map<String, Claim<T>> claims = new LinkedHashMap<>();
  private final Map<Integer, Set<String>> idsOfReport = new HashMap<>();

  public SharedIds(BiPredicate<T, T> mayShare) {
    this.mayShare = mayShare;
  }

  /** The findings of one report, which has told them apart, never get the same id. */
  public String of(Finding finding, int report, T origin) {
    Set<String> taken = idsOfReport.computeIfAbsent(report, _ -> new HashSet<>());
    Bug bug = new Bug(finding);
    Optional<String> earlier =
        Stream.concat(Stream.ofNullable(claims.get(finding.id())), claims.values().stream())
            .filter(claim -> !taken.contains(claim.id()))
            .filter(claim -> claim.bug().isSameAs(bug) && mayShare.test(claim.origin(), origin))
            .map(Claim::id)
            .findFirst();
    String id = earlier.orElseGet(() -> unclaimed(finding.id()));
    claims.putIfAbsent(id, new Claim<>(id, bug, origin));
    taken.add(id);
    return id;
  }

  private String unclaimed(String stem) {
    String id = stem;
    for (int number = 2; claims.containsKey(id); number++) {
      id = stem + "-" + number;
    }
    return id;
  }
}
