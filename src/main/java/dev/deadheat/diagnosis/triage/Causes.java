package dev.deadheat.diagnosis.triage;

import static java.util.Objects.requireNonNull;

import dev.deadheat.diagnosis.RaceProof;
import dev.deadheat.diagnosis.describe.FailureCase;
import dev.deadheat.diagnosis.orders.OrderFix;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.SitePair;
import dev.deadheat.model.run.Memory;
import dev.deadheat.model.run.RaceWitness;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.Collectors;

/** Decides which failures and races have one cause. */
final class Causes {
  private final Map<SitePair, RaceProof> proofs;
  private final BiPredicate<FailureCase, FailureCase> haveOneIdentity;

  Causes(Map<SitePair, RaceProof> proofs, BiPredicate<FailureCase, FailureCase> haveOneIdentity) {
    this.haveOneIdentity = haveOneIdentity;
    this.proofs = proofs;
  }

  /** In each group the most severe comes first. */
  List<List<FailureCase>> group(List<FailureCase> failures) {
    List<List<FailureCase>> groups = new ArrayList<>();
    for (FailureCase next :
        failures.stream()
            .sorted(Comparator.comparing(known -> known.symptom().effect()))
            .toList()) {
      groups.stream()
          .filter(group -> group.stream().anyMatch(known -> haveOneCause(known, next)))
          .findFirst()
          .ifPresentOrElse(
              group -> group.add(next), () -> groups.add(new ArrayList<>(List.of(next))));
    }
    return groups;
  }

  private boolean haveOneCause(FailureCase a, FailureCase b) {
    OrderFix fixOfA = a.fix();
    OrderFix fixOfB = b.fix();
    if (fixOfA != null || fixOfB != null) {
      return fixOfA != null
          && fixOfB != null
          && (fixOfA.covers(fixOfB) || a.symptom().resembles(b.symptom()));
    }
    List<SitePair> racesOfA = a.diagnosis().races();
    List<SitePair> racesOfB = b.diagnosis().races();
    if (racesOfA.isEmpty() || racesOfB.isEmpty()) {
      Set<Site> sites = sitesOfOrder(a);
      return (!sites.isEmpty() && sites.equals(sitesOfOrder(b)))
          || (a.symptom().resembles(b.symptom()) && !areToldApart(a, b));
    }
    // Earlier races of an order may only steer the run past some other failure.
    return areOnOneVariable(racesOfA.getFirst(), racesOfB.getFirst());
  }

  /** By the rules of a baseline, so that what one would count as new is a finding of its own. */
  private boolean areToldApart(FailureCase a, FailureCase b) {
    return a.symptom().isPlaceless() && hasStory(a) && hasStory(b) && !haveOneIdentity.test(a, b);
  }

  private static boolean hasStory(FailureCase known) {
    return !known.diagnosis().outline().chains().isEmpty() && !known.diagnosis().trace().isEmpty();
  }

  private static Set<Site> sitesOfOrder(FailureCase known) {
    return Chain.sitesOf(known.diagnosis().order()).collect(Collectors.toSet());
  }

  /** Races at one site or on one variable are mended by one lock. */
  boolean areRelated(SitePair a, SitePair b) {
    return areOnOneVariable(a, b) || areInOneArray(a, b);
  }

  /** One loop over a global array may be proved to race at a different element each time. */
  private boolean areInOneArray(SitePair a, SitePair b) {
    return witness(a).memory() instanceof Memory.Global
        && witness(b).memory() instanceof Memory.Global
        && (a.has(b.low()) || a.has(b.high()));
  }

  private boolean areOnOneVariable(SitePair a, SitePair b) {
    if (a.equals(b)) {
      return true;
    }
    return switch (witness(a).memory()) {
      case Memory.Global global -> global.equals(witness(b).memory());
      case Memory.Library state -> state.equals(witness(b).memory());
      case Memory.Heap heap ->
          witness(b).memory() instanceof Memory.Heap other
              && heap.allocation().context().id() == other.allocation().context().id()
              && (heap.offset() == other.offset() || a.has(b.low()) || a.has(b.high()));
      default -> a.has(b.low()) || a.has(b.high());
    };
  }

  RaceWitness witness(SitePair sites) {
    return requireNonNull(proofs.get(sites)).witness();
  }
}
