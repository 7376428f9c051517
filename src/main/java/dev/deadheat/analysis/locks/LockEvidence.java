package dev.deadheat.analysis.locks;

import dev.deadheat.model.plan.Site;
import dev.deadheat.model.run.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** What one run shows for and against the lock finder's sites. */
final class LockEvidence {
  private record Sequel(Site failedAttempt, Site nextWrite) {}

  /** The threads and the sites that have taken one word and released it. */
  private record Users(Set<Integer> threads, Set<Site> sites) {}

  private final List<FoundHold> holds = new ArrayList<>();
  private final Map<Long, Users> usersByWord = new HashMap<>();
  private final Set<Site> unlocks = new HashSet<>();
  private final Set<Sequel> sequels = new HashSet<>();
  private final Set<Site> confirmed = new HashSet<>();
  private final Set<Site> refuted = new HashSet<>();

  /** A once-flag is also taken and then written, so only a second thread's round confirms. */
  void addReleased(FoundHold hold, Step unlock) {
    holds.add(hold);
    unlocks.add(unlock.site());
    Users users =
        usersByWord.computeIfAbsent(
            hold.atomic().address(), _ -> new Users(new HashSet<>(), new HashSet<>()));
    users.threads().add(hold.atomic().thread().number());
    users.sites().add(hold.site());
    if (users.threads().size() > 1) {
      confirmed.addAll(users.sites());
    }
  }

  /** A hold that the end of the steps or of its memory cut short. It proves nothing. */
  void addUnfinished(FoundHold hold) {
    holds.add(hold);
  }

  /** If the write turns out to be an unlock, the attempt did not fail: there were two holders. */
  void addSequel(Step failedAttempt, Step nextWrite) {
    sequels.add(new Sequel(failedAttempt.site(), nextWrite.site()));
  }

  void refute(Step atomic) {
    refuted.add(atomic.site());
  }

  List<FoundHold> holds() {
    return holds;
  }

  Set<Site> confirmed() {
    return confirmed;
  }

  Set<Site> refuted() {
    Set<Site> all = new HashSet<>(refuted);
    sequels.stream()
        .filter(sequel -> unlocks.contains(sequel.nextWrite()))
        .forEach(sequel -> all.add(sequel.failedAttempt()));
    return all;
  }
}
