package dev.deadheat.store;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.deadheat.model.finding.HuntedTest;
import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.launch.VariableChange;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/**
 * The fields of reports and schedules that tell of tests. Those with nothing to say are left out.
 */
final class TestJson {
  private TestJson() {}

  static void putPlace(ObjectNode finding, TestPlace place) {
    if (place.test() != null) {
      finding.put("test", place.test());
    }
    if (place.testCase() != null) {
      finding.put("case", place.testCase());
    }
    TestPlace.Expectation expectation = place.expectation();
    if (expectation != null) {
      finding
          .putObject("expectation")
          .put("file", expectation.file())
          .put("line", expectation.line())
          .put("text", expectation.text());
    }
  }

  static TestPlace place(JsonNode finding) {
    JsonNode node = finding.path("expectation");
    return new TestPlace(
        Json.optionalText(finding, "test"),
        Json.optionalText(finding, "case"),
        node.isMissingNode()
            ? null
            : new TestPlace.Expectation(
                Json.text(node, "file"), node.path("line").asInt(), Json.text(node, "text")));
  }

  static void putTests(ObjectNode report, List<HuntedTest> tests) {
    for (HuntedTest test : tests) {
      ObjectNode node =
          report
              .withArrayProperty("tests")
              .addObject()
              .put("name", test.name())
              .put("state", test.state().label())
              .put("runs", test.runs())
              .put("milliseconds", test.elapsed().toMillis())
              .put("remark", test.remark());
      test.findings().forEach(node.putArray("findings")::add);
    }
  }

  static List<HuntedTest> tests(JsonNode report) {
    return report.has("tests") ? Json.list(report, "tests", TestJson::test) : List.of();
  }

  private static HuntedTest test(JsonNode node) {
    String label = Json.text(node, "state");
    return new HuntedTest(
        Json.text(node, "name"),
        Stream.of(HuntedTest.State.values())
            .filter(state -> state.label().equals(label))
            .findFirst()
            .orElseThrow(
                () -> new IllegalArgumentException("\"" + label + "\" is no state of a test")),
        Json.number(node, "runs"),
        Duration.ofMillis(Json.number(node, "milliseconds")),
        texts(node, "findings"),
        Json.text(node, "remark"));
  }

  static void putSetting(ObjectNode schedule, TestSetting test) {
    if (test.equals(TestSetting.NONE)) {
      return;
    }
    PassRule rule = test.passRule();
    ObjectNode node = schedule.putObject("test").put("name", test.name());
    putEnvironment(node, test.environment());
    node.put("willFail", rule.isInverted()).put("skipStatus", rule.skipStatus());
    rule.required().forEach(node.putArray("passPatterns")::add);
    rule.forbidden().forEach(node.putArray("failPatterns")::add);
    rule.skipping().forEach(node.putArray("skipPatterns")::add);
    putFixtures(node.putArray("setUp"), test.setUp());
    putFixtures(node.putArray("cleanUp"), test.cleanUp());
  }

  private static void putFixtures(ArrayNode array, List<TestSetting.Fixture> fixtures) {
    for (TestSetting.Fixture fixture : fixtures) {
      ObjectNode node =
          array
              .addObject()
              .put("name", fixture.name())
              .put("directory", fixture.directory().toString());
      fixture.command().forEach(node.putArray("command")::add);
      putEnvironment(node, fixture.environment());
    }
  }

  private static void putEnvironment(ObjectNode node, List<VariableChange> changes) {
    changes.stream().map(VariableChange::text).forEach(node.putArray("environment")::add);
  }

  static TestSetting setting(JsonNode schedule) {
    JsonNode node = schedule.path("test");
    if (node.isMissingNode()) {
      return TestSetting.NONE;
    }
    return new TestSetting(
        Json.optionalText(node, "name"),
        environment(node),
        new PassRule(
            node.path("willFail").asBoolean(),
            node.hasNonNull("skipStatus") ? node.path("skipStatus").asInt() : null,
            texts(node, "passPatterns"),
            texts(node, "failPatterns"),
            texts(node, "skipPatterns")),
        Json.list(node, "setUp", TestJson::fixture),
        Json.list(node, "cleanUp", TestJson::fixture));
  }

  private static TestSetting.Fixture fixture(JsonNode node) {
    return new TestSetting.Fixture(
        Json.text(node, "name"),
        texts(node, "command"),
        Path.of(Json.text(node, "directory")),
        environment(node));
  }

  private static List<VariableChange> environment(JsonNode node) {
    return Json.list(node, "environment", change -> VariableChange.parse(change.asText()));
  }

  private static List<String> texts(JsonNode parent, String field) {
    return Json.list(parent, field, JsonNode::asText);
  }
}
