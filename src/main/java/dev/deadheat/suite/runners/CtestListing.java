package dev.deadheat.suite.runners;

import dev.deadheat.model.Supervisor;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.suite.SuiteResult;
import dev.deadheat.suite.TestList;
import dev.deadheat.suite.cases.Cases;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** Says how each test of CTest's listing is started. */
final class CtestListing {
  /** deadheat_add_replay_test gives its tests this label. */
  private static final String REPLAY_LABEL = "deadheat-replay";

  private final Path build;
  private final Set<CtestEntry> entries = new LinkedHashSet<>();
  private final List<CtestEntry> fixtures;

  CtestListing(Path build, List<CtestEntry> listed) {
    this.build = build;
    Map<String, CtestEntry> unplaced = new HashMap<>();
    listed.forEach(entry -> unplaced.putIfAbsent(entry.name, entry));
    listed.forEach(entry -> place(entry, unplaced));
    fixtures =
        entries.stream().filter(entry -> !entry.serves().isEmpty() && !entry.isDisabled()).toList();
  }

  /** After those that it depends on. */
  private void place(CtestEntry entry, Map<String, CtestEntry> unplaced) {
    unplaced.remove(entry.name, entry);
    for (String name : entry.list("DEPENDS")) {
      CtestEntry earlier = unplaced.get(name);
      if (earlier != null) {
        place(earlier, unplaced);
      }
    }
    entries.add(entry);
  }

  TestList tests(List<String> modules, Supervisor supervisor) {
    List<TestList.Member> members = new ArrayList<>();
    List<HuntedTest> others = new ArrayList<>();
    Map<String, Integer> uses = new HashMap<>();
    for (CtestEntry entry : entries) {
      // Tests in different folders may have one name.
      String name = TestList.numbered(entry.name, uses);
      Optional<String> reason = reasonToLeaveOut(entry);
      if (reason.isPresent()) {
        others.add(HuntedTest.without(name, HuntedTest.State.LEFT_OUT, reason.get()));
        continue;
      }
      try {
        members.add(TestList.Member.given(launchOf(entry, name, modules), entry.runsAlone()));
      } catch (IllegalArgumentException e) {
        others.add(HuntedTest.without(name, HuntedTest.State.NOT_HUNTED, e.getMessage() + "."));
      }
    }
    if (members.isEmpty()) {
      throw SuiteResult.noneHunted(others);
    }
    return new TestList(new Cases(supervisor).expand(members), others);
  }

  private static Optional<String> reasonToLeaveOut(CtestEntry entry) {
    if (entry.isDisabled()) {
      return Optional.of("it is disabled.");
    }
    if (!entry.serves().isEmpty()) {
      return Optional.of("it is a fixture.");
    }
    if (entry.isBuild()) {
      return Optional.of("it runs a build.");
    }
    return entry.list("LABELS").contains(REPLAY_LABEL)
        ? Optional.of("it replays a schedule.")
        : Optional.empty();
  }

  private Launch launchOf(CtestEntry entry, String name, List<String> modules) {
    if (entry.command.isEmpty()) {
      throw new IllegalArgumentException("its program is not built. Build it with cmake --build");
    }
    Set<String> needed = fixturesOf(entry);
    TestSetting setting =
        new TestSetting(
            name,
            entry.environment(),
            entry.passRule(),
            serving(needed, "FIXTURES_SETUP"),
            serving(needed, "FIXTURES_CLEANUP"));
    return Launch.ofTest(entry.command, entry.directory(build), modules, setting);
  }

  /** Those that it requires, and those that their own tests require. */
  private Set<String> fixturesOf(CtestEntry entry) {
    Set<String> needed = new HashSet<>(entry.list("FIXTURES_REQUIRED"));
    for (boolean hasGrown = !needed.isEmpty(); hasGrown; ) {
      hasGrown =
          needed.addAll(
              fixtures.stream()
                  .filter(fixture -> !Collections.disjoint(fixture.serves(), needed))
                  .flatMap(fixture -> fixture.list("FIXTURES_REQUIRED").stream())
                  .toList());
    }
    return needed;
  }

  private List<TestSetting.Fixture> serving(Set<String> needed, String role) {
    return fixtures.stream()
        .filter(fixture -> !Collections.disjoint(fixture.list(role), needed))
        .map(
            fixture ->
                new TestSetting.Fixture(
                    fixture.name,
                    fixture.command,
                    fixture.directory(build),
                    fixture.environment(),
                    fixture.passRule()))
        .toList();
  }
}
