package dev.deadheat.hunt;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.Sample;
import dev.deadheat.testing.Shell;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Servers with --client, on loopback. */
class ServersTest {
  private static final Path SOURCES = Sample.PROGRAMS.resolve("servers");
  private static final String RUNS = "80";
  private static final boolean IS_ROOT = System.getProperty("user.name").equals("root");

  @TempDir static Path built;
  @TempDir Path directory;

  @BeforeAll
  static void build() {
    Shell shell = Shell.in(built);
    for (String name : List.of("threaded", "pool")) {
      List<Object> common = List.of("-O1", "-pthread", SOURCES.resolve(name + ".c"), "-o");
      shell.run(Shell.CC, "-g", common, name).expect(0);
      shell.run(Shell.CC, "-g", "-DFIXED", common, name + "-fixed").expect(0);
      shell.run("gcc", "-s", common, name + "-stripped").expect(0);
    }
    shell.run("gcc", "-O1", SOURCES.resolve("client.c"), "-o", "client").expect(0);
  }

  @ParameterizedTest
  @CsvSource({
    "threaded, tcp, g d =, crash",
    "threaded, ./socket, G D =, crash",
    "threaded, socket, G 5 d =, crash",
    "threaded, tcp, t t =3, exit-status",
    "threaded, tcp, a b =, deadlock",
    "pool, udp, t t =3, exit-status",
    "pool-stripped, tcp, g d =, crash"
  })
  void findsAndReplays(String server, String kind, String requests, String effect)
      throws IOException {
    String address = address(kind);
    checkFound(search("reproduce", client(address, requests), program(server), address), effect);
  }

  @ParameterizedTest
  @CsvSource({"threaded-fixed, tcp", "pool-fixed, udp"})
  void findsNothingInCorrectedTwins(String server, String kind) throws IOException {
    String address = address(kind);
    String client = client(address, "g d a b = t t =3 G 5 D =");
    Hunt hunt = search("hunt", client, program(server), address).expect(0);
    assertThat(hunt.stat("completeRuns")).isEqualTo(hunt.stat("runs"));
    assertThat(hunt.stat("threads")).isGreaterThan(2);
  }

  @ParameterizedTest
  @CsvSource({
    "threaded, daemon close limit ADDRESS",
    "threaded, ADDRESS fork fork helper",
    "threaded, supervise ADDRESS",
    "threaded-stripped, fork-twice ADDRESS"
  })
  void followsAServerIntoTheBackground(String server, String habits) throws IOException {
    String address = address("tcp");
    String[] words = habits.replace("ADDRESS", address).split(" ", -1);
    Hunt hunt = search("reproduce", client(address, "g d ="), program(server), words);
    checkFound(hunt, "crash");
    assertThat(hunt.text()).doesNotContain("code was not checked");
    assertThat(processesWith(address)).isEmpty();
  }

  @Test
  void patchesALibraryThatIsOpenedAfterDroppingRoot() throws IOException {
    assumeTrue(IS_ROOT);
    Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
    Path plugin = directory.resolve("plugin.so");
    shell()
        .run("gcc", "-O1", "-shared", "-fPIC", SOURCES.resolve("plugin.c"), "-o", plugin)
        .expect(0);
    List<Object> habits = List.of("fork", "drop", "limit", "pid-file", plugin, "socket");
    checkFound(
        search("reproduce", client("socket", "g d ="), program("threaded-stripped"), habits),
        "crash");
  }

  @Test
  void replaysAClientOfSeveralProcesses() {
    String client = client("socket", "g = & ") + client("socket", "d = & wait");
    checkFound(search("reproduce", client, program("threaded"), "socket"), "crash");
  }

  @Test
  void takesAServerFromAWrapperScript() throws IOException {
    String address = address("tcp");
    Path script = shell().write("serve", "#!/bin/sh\n" + program("threaded") + " fork " + address);
    shell().run("chmod", "+x", script).expect(0);
    checkFound(search("reproduce", client(address, "g d ="), script), "crash");
  }

  @Test
  void aClientMayStopTheServerAndLeaveChildren() throws IOException {
    String mark = "600." + port();
    String client =
        "setsid sleep %s & %s && kill $(cat $TMPDIR/pid)"
            .formatted(mark, client("socket", "g d ="));
    search("hunt", client, program("threaded-fixed"), "pid-file", "socket").expect(0);
    assertThat(processesWith(mark)).isEmpty();
  }

  @Test
  void aClientThatFailsOfItsOwnAccordIsNoFinding() {
    String client =
        client("socket", "g d =") + "; echo >> count; [ $(($(wc -l < count) % 7)) != 0 ]";
    Hunt hunt = search("hunt", client, program("threaded-fixed"), "socket").expect(0);
    assertThat(hunt.text()).contains("the client failed, but not when their order was replayed");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "echo wrong answer; exit 5 | socket | client ended with status 5 | wrong answer",
        "no-such-client | socket | status 127 in the first run, and never connected | not found",
        "true | socket | ended without connecting | serving, with files",
        "sleep 60 | socket | did not connect to the server within 500 ms | serving, with files",
        "true | close | did not listen on a socket within 500 ms | --run-limit",
        "true | missing/socket | ended with status 1 before it listened | No such file"
      })
  void explainsAFirstRunThatGoesWrong(String client, String habit, String cause, String detail) {
    String limit = cause.contains("within") ? "500ms" : "30s";
    Hunt hunt = search("hunt", client, "--run-limit", limit, program("threaded"), habit);
    assertThat(hunt.expect(2).result().err()).contains(cause, detail);
  }

  @Test
  void refusesAPortThatIsTaken() throws IOException {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      String address = "tcp:" + taken.getLocalPort();
      Hunt hunt = search("hunt", client(address, "g ="), program("threaded"), address);
      assertThat(hunt.expect(2).result().err()).contains("address is in use");
    }
  }

  @Test
  void leavesNothingWhenItIsKilled() throws IOException, InterruptedException {
    String mark = "600." + port();
    String client = "setsid sleep %s & touch started; wait".formatted(mark);
    String socket = "./" + mark;
    List<String> command =
        List.of(
            Shell.DEADHEAT.toString(),
            "hunt",
            "--client",
            client,
            program("threaded"),
            "fork-twice",
            socket);
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .directory(directory.toFile())
            .redirectInput(new File("/dev/null"));
    builder.environment().put("TMPDIR", directory.toString());
    Process deadheat = builder.start();
    try {
      await(() -> Files.exists(directory.resolve("started")));
      assertThat(processesWith(mark)).hasSizeGreaterThan(3);
    } finally {
      deadheat.destroyForcibly().waitFor();
    }
    await(() -> processesWith(mark).isEmpty());
    assertThat(directory.resolve(socket)).doesNotExist();
  }

  @ParameterizedTest
  @ValueSource(strings = {"-v", "-d"})
  void huntsDebiansMemcached(String option) throws IOException {
    int port = port();
    shell()
        .write(
            "talk",
            """
            exec 3<>/dev/tcp/127.0.0.1/$1 4<>/dev/tcp/127.0.0.1/$1
            printf 'set a 0 0 1\\r\\n1\\r\\nquit\\r\\n' >&3
            printf 'stats\\r\\nquit\\r\\n' >&4
            grep -q STORED <&3 && grep -q END <&4
            """);
    List<Object> server =
        List.of("memcached", option, "-u", "nobody", "-l", "127.0.0.1", "-p", port, "-t", 2);
    Hunt hunt =
        Hunt.run(shell(), "hunt", "--runs", 20, "--client", "bash talk " + port, "--", server);
    assertThat(hunt.result().status()).as(hunt.result().err()).isIn(0, 66);
    assertThat(hunt.effects()).isSubsetOf("none-seen");
    assertThat(hunt.stat("threads")).isGreaterThan(4);
    assertThat(hunt.stat("rootPairs")).isPositive();
    assertThat(hunt.stat("completeRuns")).isEqualTo(hunt.stat("runs"));
    assertThat(processesWith("-p " + port)).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"threaded", "threaded-stripped"})
  void givesEachInputToTheClient(String server) throws IOException {
    Files.writeString(directory.resolve("seed"), "t");
    String address = address("tcp");
    String client = "cat @@ >> given; " + client(address, "t =");
    Hunt hunt =
        Hunt.run(
            shell(),
            "hunt",
            "--runs",
            20,
            "--inputs",
            "seed",
            "--client",
            client,
            program(server),
            address);
    assertThat(hunt.result().status()).as(hunt.result().err()).isIn(0, 66);
    String given = Files.readString(directory.resolve("given"), StandardCharsets.ISO_8859_1);
    assertThat(given).startsWith("t").doesNotMatch("t+");
  }

  private static void checkFound(Hunt hunt, String effect) {
    JsonNode finding = hunt.expect(66).findings().getFirst();
    assertThat(finding.required("effect").asText()).as(hunt.result().out()).isEqualTo(effect);
    assertThat(hunt.replay(finding, 20).expect(66).out()).endsWith("reproduced 20 of 20\n");
  }

  private Hunt search(String verb, String client, Object... words) {
    return Hunt.run(shell(), verb, "--runs", RUNS, "--client", client, words);
  }

  private Shell shell() {
    return Shell.in(directory).warm();
  }

  private static String program(String name) {
    return built.resolve(name).toString();
  }

  private static String client(String address, String requests) {
    return program("client") + " " + address + " " + requests;
  }

  private static String address(String kind) throws IOException {
    return kind.contains("socket") ? kind : kind + ":" + port();
  }

  private static int port() throws IOException {
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return free.getLocalPort();
    }
  }

  private static List<String> processesWith(String text) {
    return ProcessHandle.allProcesses()
        .flatMap(process -> process.info().commandLine().stream())
        .filter(line -> line.contains(text))
        .toList();
  }

  private static void await(BooleanSupplier condition) throws InterruptedException {
    for (int tries = 0; tries < 3000 && !condition.getAsBoolean(); tries++) {
      Thread.sleep(20);
    }
    assertThat(condition.getAsBoolean()).isTrue();
  }
}
