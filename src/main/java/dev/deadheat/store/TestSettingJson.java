package dev.deadheat.store;

import com.fasterxml.jackson.annotation.JsonPropertyOrder;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.launch.VariableChange;
import dev.deadheat.store.JsonBinding.Defaulted;
import dev.deadheat.store.JsonBinding.Omissible;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** What a suite adds to a launch, as a schedule has it. */
record TestSettingJson(
    @Nullable String name,
    List<VariableChange> environment,
    @Defaulted boolean willFail,
    @Nullable Integer skipStatus,
    List<String> passPatterns,
    List<String> failPatterns,
    List<String> skipPatterns,
    List<FixtureJson> setUp,
    List<FixtureJson> cleanUp,
    @Omissible @Nullable List<String> selection) {

  @JsonPropertyOrder({"name", "directory"})
  record FixtureJson(
      String name,
      List<String> command,
      Path directory,
      List<VariableChange> environment,
      @Omissible @Nullable PassRule passRule) {
    static FixtureJson of(TestSetting.Fixture fixture) {
      return new FixtureJson(
          fixture.name(),
          fixture.command(),
          fixture.directory(),
          fixture.environment(),
          fixture.passRule().equals(PassRule.PLAIN) ? null : fixture.passRule());
    }

    TestSetting.Fixture toModel() {
      return new TestSetting.Fixture(
          name,
          command,
          directory,
          environment,
          Objects.requireNonNullElse(passRule, PassRule.PLAIN));
    }
  }

  static TestSettingJson of(TestSetting test) {
    PassRule rule = test.passRule();
    return new TestSettingJson(
        test.name(),
        test.environment(),
        rule.isInverted(),
        rule.skipStatus(),
        rule.required(),
        rule.forbidden(),
        rule.skipping(),
        test.setUp().stream().map(FixtureJson::of).toList(),
        test.cleanUp().stream().map(FixtureJson::of).toList(),
        test.selection().isEmpty() ? null : test.selection());
  }

  TestSetting toModel() {
    return new TestSetting(
        name,
        environment,
        new PassRule(willFail, skipStatus, passPatterns, failPatterns, skipPatterns),
        setUp.stream().map(FixtureJson::toModel).toList(),
        cleanUp.stream().map(FixtureJson::toModel).toList(),
        Objects.requireNonNullElse(selection, List.of()));
  }
}
