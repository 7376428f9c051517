package dev.deadheat.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import dev.deadheat.model.finding.SearchState;
import dev.deadheat.model.launch.VirtualEnvironment;
import dev.deadheat.model.plan.CallControl;
import dev.deadheat.model.plan.Chain;
import dev.deadheat.model.plan.Plan;
import dev.deadheat.model.plan.Point;
import dev.deadheat.model.plan.Policy;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.CallSink;
import dev.deadheat.model.run.Input;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CampaignFileTest {
  private static final Site SITE = new Site("/app", 0x1139);
  private static final List<Input> INPUTS =
      List.of(new Input(new byte[] {'a'}), new Input(new byte[] {0, -1}));

  private static CampaignFile campaign(long number, int revision) {
    CallControl calls =
        new CallControl(CallControl.Kind.HELD, 5, 0, List.of(new CallControl.Pair(number, -7)));
    Policy.Walk walk = new Policy.Walk(Set.of(SITE), Map.of(ThreadName.MAIN.child(2), 3L));
    Policy policy =
        new Policy(
            Policy.Kind.SURW, number, 2, new Policy.Window(4, 9), 100, Set.of(SITE), walk, calls);
    Point point = new Point(SITE, List.of(SITE), ThreadName.MAIN, 2, Set.of());
    Plan plan = Plan.of(policy).withChains(List.of(Chain.witness(point, Point.anyThreadAt(SITE))));
    return new CampaignFile(
        "print",
        List.of("@@", "a b"),
        "fuzzed",
        Map.of("/lib.so", "other"),
        new VirtualEnvironment(1, 2, number, 4, revision),
        Duration.ofSeconds(70),
        new SearchState(
            2, INPUTS, Map.of(number, true), List.of(new SearchState.Lead(INPUTS.get(1), plan))));
  }

  @Property(seed = "1", tries = 100)
  void whatIsWrittenIsReadBack(@ForAll long number) throws IOException {
    JsonNode written =
        new ObjectMapper().readTree(campaign(number, VirtualEnvironment.LATEST_REVISION).encode());
    assertThat(CampaignFile.decode(written, INPUTS::get))
        .isEqualTo(campaign(number, VirtualEnvironment.LATEST_REVISION));
  }

  @Test
  void theFirstFormatOpensWhole() throws IOException {
    Path file = Shell.HOME.resolve("src/test/resources/formats/campaign-1.json");
    assertThat(CampaignFile.decode(Json.read(file), INPUTS::get)).isEqualTo(campaign(-2, 3));
  }

  @Test
  void aJournalThatWasCutInARecordGoesOn(@TempDir Path folder) throws IOException {
    Path file = folder.resolve("calls.bin");
    Files.write(
        file, HexFormat.of().parseHex("50" + "0000000000000001" + "0000000000000002" + "5000"));
    CallJournal journal = new CallJournal(file, true);
    journal.concurrent(3, -4);
    journal.save();
    List<Long> read = new ArrayList<>();
    journal.replay(
        () ->
            new CallSink() {
              @Override
              public void concurrent(long first, long second) {
                read.addAll(List.of(first, second));
              }
            });
    assertThat(read).containsExactly(1L, 2L, 3L, -4L);
  }
}
