package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Assumptions;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LongHuntTest {
  /** The nap keeps its hunts from ending exhausted. */
  private static final String RACY =
      Snippets.RACE + "void nap(void) { usleep(1); }\nint main(void) { race(); both(nap, nap); }";

  /** Starts a hunt, and waits until its report has a crash. $hunt is its process. */
  private static final String STARTED =
      """
      "$DEADHEAT" hunt --out out --time 100s ./program >first.txt 2>&1 &
      hunt=$!
      until [ -e out/campaign-state/state.json ] && grep -q '"crash"' out/report.json; do
        kill -0 $hunt || exit 1
        sleep 0.05
      done
      """;

  private Shell shell;
  private Shell scripts;

  @BeforeEach
  void enter(@TempDir Path folder) {
    shell = Shell.in(folder).warm();
    scripts = shell.env("DEADHEAT", Shell.DEADHEAT.toString());
  }

  private Hunt saved() {
    return new Hunt(shell, null, shell.directory().resolve("out"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"KILL", "TERM"})
  void aHuntThatWasKilledIsResumedWithItsFindings(String signal) {
    Snippets.build(shell, RACY);
    scripts.run("sh", "-c", STARTED + "kill -" + signal + " $hunt; wait $hunt; true").expect(0);
    JsonNode before = saved().findings().getFirst();
    long runs = saved().stat("runs");
    long callPairs = saved().stat("callPairs");
    // One run shows nothing by itself.
    Hunt resumed = Hunt.run(shell, "hunt", "--resume", "--runs", 1, "./program").expect(66);
    assertThat(resumed.findings()).containsExactly(before);
    assertThat(resumed.stat("runs")).isEqualTo(runs + 1);
    assertThat(resumed.stat("callPairs")).isGreaterThanOrEqualTo(callPairs);
    assertThat(resumed.replay(before, 3).out()).contains("reproduced 3 of 3");
  }

  @Test
  void aResumedHuntGoesOnWithTheCandidatesThatWereLeft() {
    String writes =
        IntStream.range(0, 30).mapToObj("v[%d] = 1;\n"::formatted).collect(Collectors.joining());
    Snippets.build(
        shell, "int v[30]; void put(void) {\n" + writes + "} int main(void) { both(put, put); }");
    Object[] part = {"--strategy", "pairs", "--runs", 30, "./program"};
    long left = Hunt.run(shell, "hunt", part).expect(66).stat("candidatesLeft");
    Hunt resumed = Hunt.run(shell, "hunt", "--resume", part).expect(66);
    assertThat(resumed.stat("candidatesLeft")).isLessThan(left);
    assertThat(resumed.stat("runs")).isEqualTo(60);
  }

  @Test
  void aResumedHuntKeepsTheInputsThatWereFound() {
    Snippets.build(
        shell,
        "int main(void) { if (getchar() == 'M' && getchar() == 'T') both(nothing, nothing); }");
    shell.write("seeds/first", "hello");
    long inputs =
        Hunt.run(shell, "hunt", "--inputs", "seeds", "--runs", 200, "./program")
            .expect(0)
            .stat("inputs");
    assertThat(saved().stat("threads")).isEqualTo(3);
    Path queue = saved().out().resolve("campaign-state/queue");
    assertThat(queue)
        .isDirectoryContaining(file -> shell.run("head", "-c2", file).out().equals("MT"));
    Hunt resumed =
        Hunt.run(shell, "hunt", "--resume", "--inputs", "seeds", "--runs", 1, "./program");
    assertThat(resumed.expect(0).stat("inputs")).isEqualTo(inputs);
    assertThat(queue.toFile().list()).hasSize((int) inputs);
    assertThat(Hunt.run(shell, "hunt", "--resume", "./program").expect(2).result().err())
        .contains("--inputs");
  }

  @Test
  void aResumeIsRefusedWithNothingLost() throws IOException {
    Snippets.build(shell, RACY);
    assertThat(Hunt.run(shell, "hunt", "--resume", "./program").expect(2).result().err())
        .contains("holds no campaign");
    JsonNode report = Hunt.run(shell, "hunt", "--runs", 20, "./program").expect(66).report();
    assertThat(Hunt.run(shell, "hunt", "--resume", "./program", "more").expect(2).result().err())
        .contains("changed: the arguments");
    Snippets.build(shell, RACY + "int other = 1;");
    assertThat(Hunt.run(shell, "hunt", "--resume", "./program").expect(2).result().err())
        .contains("changed: the program");
    Files.writeString(saved().out().resolve("campaign-state/state.json"), "{");
    assertThat(Hunt.run(shell, "hunt", "--resume", "./program").expect(2).result().err())
        .contains("is damaged");
    assertThat(saved().report()).isEqualTo(report);
  }

  @Test
  void aNewHuntSetsALongCampaignAside() throws IOException {
    Snippets.build(shell, RACY);
    Hunt.run(shell, "hunt", "--runs", 20, "./program").expect(66);
    Path state = saved().out().resolve("campaign-state/state.json");
    String longer =
        Files.readString(state).replaceFirst("\"milliseconds\" : \\d+", "\"milliseconds\" : 90000");
    Files.writeString(state, longer);
    Hunt again = Hunt.run(shell, "hunt", "--runs", 1, "./program").expect(0);
    assertThat(again.result().err()).contains("is now in", "earlier-1");
    assertThat(state.resolveSibling("earlier-1/state.json")).hasContent(longer);
    assertThat(state.resolveSibling("earlier-1/report.json")).content().contains("crash");
  }

  @Test
  void aSecondHuntInOneFolderIsRefused() {
    Snippets.build(shell, RACY);
    String second =
        "\"$DEADHEAT\" hunt --out out ./program; echo second $?; kill $hunt; wait $hunt";
    Shell.Result both = scripts.run("sh", "-c", STARTED + second).expect(66);
    assertThat(both.out()).isEqualTo("second 2\n");
    assertThat(both.err()).contains("another hunt is using out");
    assertThat(saved().effects()).containsExactly("crash");
  }

  @Test
  void aFullDiskStopsTheHuntAndKeepsItsReport() {
    Assumptions.assumeTrue(shell.run("unshare", "-rm", "true").status() == 0);
    Snippets.build(shell, RACY);
    String script =
        """
        mkdir out && mount -t tmpfs -o size=1m none out || exit 1
        "$DEADHEAT" hunt --out out --runs 20 ./program >/dev/null
        cp out/report.json before.json
        cat /dev/zero >out/filler 2>/dev/null
        "$DEADHEAT" hunt --out out --resume --time 100s ./program
        echo status $?
        cmp out/report.json before.json && rm out/filler &&
          "$DEADHEAT" hunt --out out --resume --runs 1 ./program >/dev/null
        """;
    Shell.Result result = scripts.run("unshare", "-rm", "sh", "-c", script).expect(66);
    assertThat(result.out()).contains("crash: ", "status 2");
    assertThat(result.err()).contains("No space left on device", "--resume");
  }

  @Test
  void jobsFindWhatOneFindsAndKeepToTheBudget() {
    Snippets.build(shell, Snippets.RACE + "int main(void) { race(); }");
    Hunt hunt =
        Hunt.run(shell, "hunt", "--jobs", 3, "--runs", 600, "--strategy=pairs", "./program")
            .expect(66);
    assertThat(hunt.effects()).containsExactly("crash");
    assertThat(hunt.stat("runs")).isEqualTo(600);
    assertThat(hunt.report().required("notes")).isEmpty();
    assertThat(hunt.replay(hunt.findings().getFirst(), 3).out()).contains("reproduced 3 of 3");
  }

  /** Each holds its resource for a real 20 ms, so that two runs overlap. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "assert(open(\"pid\", O_CREAT | O_EXCL, 0600) >= 0); linger(); unlink(\"pid\");",
        "struct sockaddr_in at = {AF_INET, htons(atoi(words[1])), {htonl(INADDR_LOOPBACK)}};"
            + " if (bind(socket(AF_INET, SOCK_STREAM, 0), (void *)&at, sizeof at)) return 1;"
            + " linger();"
      })
  void jobsThatShareAFileOrAPortGiveNoFinding(String use) throws IOException {
    Snippets.build(
        shell,
        """
        #include <arpa/inet.h>
        void linger(void) { system("sleep 0.02"); }
        int main(int count, char **words) { both(nothing, nothing); USE }
        """
            .replace("USE", use));
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Hunt hunt = Hunt.run(shell, "hunt", "--jobs", 3, "--runs", 60, "./program", port).expect(0);
    assertThat(hunt.text()).contains("share a port or a file");
  }

  @Test
  void shardsSplitTheCandidatesOfTheFirstRun() {
    String globals =
        IntStream.range(0, 16).mapToObj("int v%d;"::formatted).collect(Collectors.joining());
    String writes =
        IntStream.range(0, 16).mapToObj("v%d = 1;\n"::formatted).collect(Collectors.joining());
    Snippets.build(
        shell, globals + "void put(void) {\n" + writes + "} int main(void) { both(put, put); }");
    List<Long> shares = new ArrayList<>();
    for (String shard : List.of("1/1", "1/2", "2/2", "0/2")) {
      shares.add(
          Hunt.run(shell, "hunt", "--shard", shard, "--runs", 1, "./program")
              .expect(0)
              .stat("candidatesLeft"));
    }
    assertThat(shares).allMatch(share -> share > 0);
    assertThat(shares.get(1) + shares.get(2)).isEqualTo(shares.get(0));
    assertThat(shares.get(3)).isEqualTo(shares.get(2));
    assertThat(Hunt.run(shell, "hunt", "--shard", "3/2", "./program").expect(2).result().err())
        .contains("I from 1 to N");
  }
}
