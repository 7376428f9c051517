package dev.deadheat.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.deadheat.model.finding.Assessment;
import dev.deadheat.model.finding.Finding;
import dev.deadheat.model.finding.HuntResult;
import dev.deadheat.model.finding.TestPlace;
import dev.deadheat.store.SavedReport;
import dev.deadheat.testing.Hunt;
import dev.deadheat.testing.ReportFiles;
import dev.deadheat.testing.Schemas;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.Snippets;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.By;
import org.openqa.selenium.Keys;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.chrome.ChromeDriver;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.interactions.Actions;
import org.w3c.dom.Element;

/** report.html in Chromium, report.sarif and junit.xml, of real hunts. */
class ReportFormsTest {
  private static final String HOSTILE_FILE = "<b>\"é'\033[31m&:.c";
  private static final String HOSTILE_PROGRAM =
      """
      #include <pthread.h>
      #include <stdio.h>
      #include <stdlib.h>
      int ready = 1;
      void *clear(void *unused) { ready = 0; return unused; }
      int main(void) {
        pthread_t thread;
        pthread_create(&thread, NULL, clear, NULL);
        if (!ready) { /* </code><script>document.title = 'ran'</script> */
          fputs("<script>document.title = 'ran'</script> ]]> {{id}} \\033[2J \\xff\\xfe \\xef\\xbf\\xbe", stderr);
          abort();
        }
        return pthread_join(thread, NULL);
      }
      """;
  private static final String HOSTILE_FUNCTION = "<script>alert(\"{0}\")</script>\033[5m[x](1)";

  @TempDir static Path hunts;
  private static Hunt example;
  private static ChromeDriver browser;

  @TempDir Path directory;

  @BeforeAll
  static void huntAndStartTheBrowser() {
    Shell shell = Shell.in(hunts);
    shell.run("mkdir", ".git", "src", "build").expect(0);
    shell.run("cp", Shell.HOME.resolve("examples/null_after_check.c"), "src").expect(0);
    example =
        Hunt.run(
                Shell.in(hunts.resolve("build")), "hunt", "--runs", 30, "../src/null_after_check.c")
            .expect(66);
    ChromeOptions options =
        new ChromeOptions()
            .setBinary(onPath("chromium").toFile())
            .addArguments(
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--disable-dev-shm-usage",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--window-size=1200,900");
    if (System.getProperty("user.name").equals("root")) {
      options.addArguments("--no-sandbox");
    }
    options.setCapability("goog:loggingPrefs", Map.of("browser", "ALL"));
    browser =
        new ChromeDriver(
            new ChromeDriverService.Builder()
                .usingDriverExecutable(onPath("chromedriver").toFile())
                .build(),
            options);
  }

  private static Path onPath(String name) {
    return Path.of(Shell.in(hunts).run("sh", "-c", "command -v " + name).expect(0).out().strip());
  }

  @AfterEach
  void theConsoleIsSilent() {
    assertThat(browser.manage().logs().get("browser").getAll()).isEmpty();
  }

  @AfterAll
  static void quit() {
    if (browser != null) {
      browser.quit();
    }
  }

  private static void open(Path out, String fragment) {
    browser.get("about:blank");
    browser.get(out.resolve("report.html").toUri() + fragment);
  }

  private static List<WebElement> all(String selector) {
    return browser.findElements(By.cssSelector(selector));
  }

  private static List<String> texts(String selector) {
    return all(selector).stream().map(WebElement::getText).toList();
  }

  private static void press(CharSequence... keys) {
    new Actions(browser).sendKeys(keys).perform();
  }

  @Test
  void thePageDrawsTheOrderInLanesWithItsSource() {
    open(example.out(), "");

    assertThat(texts("h1")).containsExactly("Found 1 failure");
    assertThat(texts(".head")).containsExactly("thread 1 (commit)", "thread 2 (unmount)");
    assertThat(texts(".step .here code")).hasSize(3).allMatch(line -> line.contains("current_log"));
    List<Integer> lefts = all(".step").stream().map(step -> step.getRect().getX()).toList();
    assertThat(lefts.get(0)).isEqualTo(lefts.get(2)).isLessThan(lefts.get(1));
    assertThat(all(".step").stream().map(step -> step.getRect().getY())).isSorted();
    assertThat(texts(".fails b")).containsExactly("reads NULL, then SIGSEGV");
    assertThat(example.result().out()).contains(texts(".replay code").getFirst());
    assertThat(texts("#coverage").getFirst())
        .contains("No common lock", "Over time", "not covered");
    assertThat(browser.executeScript("return performance.getEntriesByType('resource').length"))
        .isEqualTo(0L);
  }

  @Test
  void thePageIsLightOrDarkByKeyboard() {
    open(example.out(), "");
    WebElement body = all("body").getFirst();
    String first = body.getCssValue("background-color");

    press(Keys.TAB, Keys.TAB, Keys.ENTER);
    assertThat(body.getCssValue("background-color")).isNotEqualTo(first);
    press(Keys.ENTER);
    assertThat(body.getCssValue("background-color")).isEqualTo(first);
  }

  @Test
  void sarifNamesFilesByTheirPathsInTheRepository() throws IOException {
    Schemas.check(example.out());
    JsonNode result = ReportFiles.sarifRun(example.out()).requiredAt("/results/0");

    assertThat(result.at("/ruleId").asText()).isEqualTo("crash");
    assertThat(result.at("/level").asText()).isEqualTo("error");
    assertThat(result.findValuesAsText("uri")).containsOnly("src/null_after_check.c");
    assertThat(result.at("/locations/0/physicalLocation/region/startLine").asInt()).isEqualTo(11);
    assertThat(result.get("relatedLocations").findValuesAsText("startLine")).contains("16");
    assertThat(result.get("codeFlows").findValuesAsText("startLine"))
        .containsExactly("10", "16", "11");
    assertThat(result.at("/partialFingerprints/primaryLocationLineHash").asText())
        .startsWith(example.findings().getFirst().get("id").asText());
  }

  @Test
  void junitHasTheFailureWithItsStory() throws IOException {
    assertThat(ReportFiles.junit(example.out(), "failure"))
        .singleElement()
        .satisfies(
            failure -> {
              assertThat(failure.getAttribute("message")).startsWith("crash: null pointer read");
              assertThat(example.result().out()).startsWith(failure.getTextContent());
            });
    Element suite = ReportFiles.junit(example.out(), "testsuite").getFirst();
    assertThat(suite.getAttribute("tests")).isEqualTo("2");
    assertThat(suite.getAttribute("failures")).isEqualTo("1");
  }

  @Test
  void twoHundredFailuresStartOpenAndAreFilteredAndClosedByKeyboard() throws IOException {
    Finding crash = SavedReport.read(example.out()).result().findings().getFirst();
    writePage(IntStream.range(0, 200).mapToObj(i -> crash.named("id" + i + "x")).toList());

    open(directory, "");
    assertThat(all(".finding[open]")).hasSize(200);
    press("j", "j", "k", Keys.ENTER);
    assertThat(texts(".finding:not([open]) > summary > code")).containsExactly("id0x");
    press("/", "Unmount id123x", Keys.ENTER, Keys.ENTER);
    assertThat(texts(".finding:not([open], [hidden]) > summary > code")).containsExactly("id123x");
    assertThat(texts("#matches")).containsExactly("1 of 200 shown");

    Finding harmless =
        new Finding(
            "", 1, "data race", crash.races(), null, crash.replay(), TestPlace.NONE, null, null);
    writePage(IntStream.range(0, 200).mapToObj(i -> harmless.named("id" + i + "x")).toList());
    open(directory, "#id150x");
    assertThat(texts(".finding[open] > summary > code")).containsExactly("id150x");
  }

  /** The example's report with other findings. */
  private void writePage(List<Finding> findings) throws IOException {
    HuntResult saved = SavedReport.read(example.out()).result();
    HuntResult result =
        new HuntResult(
            saved.stop(),
            findings,
            List.of(),
            saved.funnel(),
            saved.coverage(),
            saved.exploration(),
            List.of(),
            List.of(),
            null);
    Files.writeString(
        directory.resolve("report.html"),
        HtmlReport.render(
            new ReportContent(
                result, Assessment.NONE, List.of("app"), "deadheat", directory, Path::of)));
  }

  @Test
  void namesAndOutputOfTheProgramStayText() throws IOException {
    Shell shell = Shell.in(directory).warm();
    shell.write(HOSTILE_FILE, HOSTILE_PROGRAM);
    shell.run(Shell.CC, "-g", "./" + HOSTILE_FILE, "-o", "plain").expect(0);
    // Without debug information, names come from the symbols, which may hold anything.
    shell
        .run("objcopy", "-g", "--redefine-sym", "clear=" + HOSTILE_FUNCTION, "plain", "<i>\"")
        .expect(0);
    for (String program : List.of("./plain", "./<i>\"")) {
      Hunt hunt = Hunt.run(shell, "reproduce", program).expect(66);
      String name = program.equals("./plain") ? "<b>\"é'\\u001b[31m&:.c" : "\\u001b[5m[x]";
      String output = "<script>document.title = 'ran'</script> ]]> {{id}} \\u001b[2J \ufffd\ufffd";

      assertThat(hunt.result().out()).contains(name, output).doesNotContain("\033");
      assertThat(ReportFiles.junit(hunt.out(), "failure").getFirst().getTextContent())
          .contains(name, output);
      Schemas.check(hunt.out());
      assertThat(ReportFiles.sarifRun(hunt.out()).findValuesAsText("text"))
          .noneMatch(
              text -> text.contains("\033") || text.contains("[x]") || text.contains("\"{0}"));
      open(hunt.out(), "");
      assertThat(browser.getTitle()).endsWith("Found 1 failure");
      assertThat(all("script")).hasSize(1);
      assertThat(texts("main").getFirst()).contains(name, output);
    }
  }

  @Test
  void aStrippedProgramHasInstructionsAtEachStep() {
    Shell shell = Shell.in(directory).warm();
    Path source = Snippets.source(shell, Snippets.RACE + "int main(void) { race(); }");
    shell.run("gcc", "-s", source, "-o", "app").expect(0);

    open(Hunt.run(shell, "reproduce", "./app").expect(66).out(), "");

    assertThat(texts(".step .here code")).hasSameSizeAs(all(".step")).isNotEmpty();
  }

  @Test
  void eachTestOfASuiteIsListedAndItsOwnSuppressionsApply() throws IOException {
    Shell shell = Shell.in(directory).warm();
    String code = "int seen; void see(void) { seen = 1; } int main(int count, char **words) {";
    Snippets.build(shell, Snippets.RACE + code + "if (count > 1) race(); else both(see, see); }");
    shell.write("tsan.supp", "race:seen");
    shell.write(
        "CTestTestfile.cmake",
        """
        add_test(crashes ./program x)
        add_test(harmless ./program)
        set_tests_properties(harmless PROPERTIES ENVIRONMENT TSAN_OPTIONS=suppressions=tsan.supp)
        add_test(off ./program)
        set_tests_properties(off PROPERTIES DISABLED TRUE)
        """);

    Hunt hunt = Hunt.run(shell, "ctest", "--runs", 150, directory).expect(66);

    assertThat(hunt.text()).contains("in the test crashes", "3 tests: 2 hunted, 1 left out");
    assertThat(ReportFiles.junit(hunt.out(), "testcase"))
        .map(
            test ->
                test.getAttribute("name")
                    + " "
                    + test.getElementsByTagName("*").item(0).getNodeName())
        .containsExactly(
            "search system-out", "crashes failure", "harmless system-out", "off skipped");
    assertThat(ReportFiles.sarifRun(hunt.out()).findValuesAsText("test"))
        .containsExactly("crashes");
    Schemas.check(hunt.out());
    open(hunt.out(), "");
    assertThat(texts(".test")).containsExactly("crashes", "harmless");
    assertThat(texts("#tests td:first-child")).containsExactly("crashes", "harmless", "off");
  }

  @Test
  void aFolderOfAnEarlierReleaseIsConverted() throws IOException {
    Shell shell = Shell.in(directory).warm();
    Path released = Shell.HOME.resolve("src/test/resources/formats/report-1");
    Path old = directory.resolve("old");
    shell.run("cp", "-r", released, old).expect(0);

    shell.run(Shell.DEADHEAT, "report", old).expect(66);

    assertThat(old.resolve("report.json")).hasSameBinaryContentAs(released.resolve("report.json"));
    Schemas.check(old);
    assertThat(ReportFiles.sarifRun(old).get("results")).hasSize(4);
    assertThat(ReportFiles.junit(old, "testcase")).hasSize(5);
    open(old, "");
    assertThat(all(".finding")).hasSize(4);
  }

  @Test
  void anotherToolsFileOfTheSameNameIsLeftAlone() {
    Shell shell = Shell.in(directory).warm();
    Path foreign = shell.write("all/junit.xml", "<testsuites/>");

    Shell.Result result = shell.run(Shell.DEADHEAT, "report", example.out(), "--out", "all");

    assertThat(result.expect(66).err()).contains("junit.xml is not Deadheat's");
    assertThat(foreign).hasContent("<testsuites/>");
    assertThat(directory.resolve("all/report.html")).exists();
  }

  @Test
  void aSourceFileThatHasChangedIsNotShown() throws IOException {
    Shell.in(hunts).write("src/null_after_check.c", "int other;\n".repeat(50));

    writePage(SavedReport.read(example.out()).result().findings());

    open(directory, "");
    assertThat(texts(".step .code code")).hasSize(3).allMatch(line -> line.contains("current_log"));
  }
}
