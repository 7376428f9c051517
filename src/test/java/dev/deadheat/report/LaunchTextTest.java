package dev.deadheat.report;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.model.launch.Launch;
import dev.deadheat.model.launch.PassRule;
import dev.deadheat.model.launch.TestSetting;
import dev.deadheat.model.launch.VariableChange;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

class LaunchTextTest {
  @Test
  void everyCommandIsShownAndNoneCanHideAnother() {
    Path folder = Path.of("/my work");
    TestSetting test =
        new TestSetting(
            "case",
            List.of(VariableChange.setting("MODE", "a b")),
            PassRule.PLAIN,
            List.of(
                new TestSetting.Fixture(
                    "up", List.of("touch", "db"), folder, List.of(), PassRule.PLAIN)),
            List.of(
                new TestSetting.Fixture(
                    "down", List.of("rm", "db"), folder, List.of(), PassRule.PLAIN)));
    List<String> command = List.of("/app", "it's", "");
    Launch launch =
        new Launch(
            command,
            folder,
            null,
            "rm x\r\033[2K",
            "ask $PORT",
            List.of(),
            false,
            false,
            test,
            null);
    assertThat(LaunchText.of(launch).lines())
        .containsExactly(
            "running: /app 'it'\\''s' ''  (in '/my work', with 'MODE=set:a b')",
            "  --reset $'rm x\\u000d\\u001b[2K'",
            "  --client 'ask $PORT'",
            "  set-up: touch db  (in '/my work')",
            "  clean-up: rm db  (in '/my work')");
  }
}
