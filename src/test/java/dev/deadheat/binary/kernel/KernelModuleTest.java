package dev.deadheat.binary.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.anchors.AnchorFinder;
import dev.deadheat.binary.anchors.Anchors;
import dev.deadheat.binary.debuginfo.MarkedAccesses;
import dev.deadheat.binary.debuginfo.MarkedAccesses.Mark;
import dev.deadheat.binary.debuginfo.Symbolizer;
import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.x86.BranchDependence;
import dev.deadheat.binary.x86.Listing;
import dev.deadheat.binary.x86.Operations;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.finding.Frame;
import dev.deadheat.model.plan.Anchor;
import dev.deadheat.model.plan.Context;
import dev.deadheat.model.plan.Site;
import dev.deadheat.model.plan.ThreadName;
import dev.deadheat.model.run.RunThread;
import dev.deadheat.model.run.Step;
import dev.deadheat.model.run.StepKind;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.StockKernel;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KernelModuleTest {
  private static final Path MARKED = StockKernel.module("marked");
  private static final KernelModules STOCK =
      new KernelModules(KernelImage.open(StockKernel.image()));

  private final Modules modules = new Modules();
  @TempDir Path folder;

  @Test
  void aModuleLoadsAfterAllThatItNeeds() {
    List<KernelModule> order = STOCK.loadOrder(STOCK.findLoadable(List.of("btrfs", "xfs", "none")));
    List<String> names = order.stream().map(KernelModule::name).toList();
    assertThat(names).doesNotHaveDuplicates().endsWith("xfs");
    // btrfs asks for its checksums by their aliases.
    assertThat(names).containsSubsequence("crc32c_generic", "libcrc32c", "btrfs");
    assertThat(names).containsSubsequence("xxhash_generic", "btrfs");
  }

  @Test
  void findsByNameOrByFile() {
    assertThat(STOCK.find("dm-mod").orElseThrow().name()).isEqualTo("dm_mod");
    assertThat(STOCK.find("binfmt_script")).as("built in").isEmpty();
    assertThat(STOCK.find(MARKED.toString()).orElseThrow().name()).isEqualTo("marked");
    assertRefused("no_such", "there is no module no_such in");
    assertRefused("absent.ko", "cannot find");
    assertRefused("/bin/true", "is not a kernel module");
  }

  @ParameterizedTest
  @CsvSource({"xz, xz", "zstd, zst", "gzip, gz"})
  void aCompressedModuleIsTheSame(String tool, String suffix) throws IOException {
    Files.copy(MARKED, folder.resolve("m.ko"));
    Shell.in(folder).run(tool, "-1", "m.ko").expect(0);
    Path packed = folder.resolve("m.ko." + suffix);
    assertThat(KernelModule.open(packed).bytes()).isEqualTo(Files.readAllBytes(MARKED));
    assertThat(modules.of(packed.toString()).orElseThrow().functions())
        .isEqualTo(modules.of(MARKED.toString()).orElseThrow().functions());
  }

  @Test
  void aModuleForAnotherKernelIsRefused() throws IOException {
    String other = "5" + StockKernel.release().substring(1);
    Path file =
        Files.writeString(
            folder.resolve("other.ko"),
            Files.readString(MARKED, StandardCharsets.ISO_8859_1)
                .replace(StockKernel.release(), other),
            StandardCharsets.ISO_8859_1);
    assertRefused(file.toString(), "was built for " + other + ", but ");
  }

  @Test
  void damageIsRefusedOrHarmless() throws IOException {
    byte[] intact = Files.readAllBytes(MARKED);
    Random random = new Random(1);
    int refused = 0;
    for (int attempt = 0; attempt < 300; attempt++) {
      byte[] bytes = intact.clone();
      for (int count = 0; count < 8; count++) {
        bytes[bytes.length - 1 - random.nextInt(8000)] = (byte) random.nextInt();
      }
      Path file =
          Files.write(folder.resolve("m.ko"), attempt > 0 ? bytes : Arrays.copyOf(bytes, 999));
      try {
        assertThat(KernelModule.open(file).link()).isNotEmpty();
      } catch (BadInputException _) {
        refused++;
      }
    }
    assertThat(refused).isBetween(1, 299);
  }

  @Test
  void anOffsetInTextIsThatOfAddr2line() {
    Site site = sitesOf("read_racily").getLast();
    String line =
        Shell.in(folder)
            .run("addr2line", "-e", MARKED, "-j", ".text", Long.toHexString(site.offset()))
            .expect(0)
            .out();
    try (Symbolizer symbolizer = new Symbolizer(modules)) {
      Frame frame = symbolizer.frames(site).getFirst();
      assertThat(frame.position()).isEqualTo("marked.c:12");
      assertThat(line).contains(frame.position());
    }
  }

  @Test
  void codeThatStaysComesFirstAndAllCodeHasLines() {
    long textSize = KernelModule.open(MARKED).textSize();
    assertThat(sitesOf("stop").getLast().offset()).isLessThan(textSize);
    assertThat(sitesOf("start").getFirst().offset()).isGreaterThanOrEqualTo(textSize);
    try (Symbolizer symbolizer = new Symbolizer(modules)) {
      assertThat(symbolizer.frames(sitesOf("stop").getFirst()).getLast().position())
          .isEqualTo("marked.c:20");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "read_plainly, PLAIN, word, false",
    "read_once, ONCE, word, true",
    "read_racily, DATA_RACE, word, false",
    "read_atomic, ONCE, counter, false"
  })
  void readsItsAccesses(String function, Mark mark, String variable, boolean feedsBranch) {
    Site load = accessIn(function, variable);
    Listing listing = new Listing(modules);
    assertThat(new BranchDependence(modules).feedsBranch(load)).isEqualTo(feedsBranch);
    try (Symbolizer symbolizer = new Symbolizer(modules)) {
      assertThat(new MarkedAccesses(symbolizer).at(load)).isEqualTo(mark);
    }
    if (!feedsBranch) {
      assertThat(listing.around(load, false).getLast()).endsWith("ret");
    }
  }

  /** The other side is a plain write. */
  @ParameterizedTest
  @CsvSource({
    "read_plainly, READ, false",
    "read_once, READ, true",
    "read_once, WRITE, false",
    "read_racily, WRITE, true",
    "read_racily, FREE, false"
  })
  void tellsWhichRacesAreIntended(String function, StepKind kind, boolean isIntended) {
    Step write = step(StepKind.WRITE, accessIn("stop", "word"));
    try (Symbolizer symbolizer = new Symbolizer(modules)) {
      assertThat(
              new MarkedAccesses(symbolizer)
                  .areIntended(step(kind, accessIn(function, "word")), write))
          .contains(isIntended);
    }
  }

  @Test
  void aListingNamesWhatIsImported() {
    assertThat(new Listing(modules).around(accessIn("read_plainly", "word"), false))
        .anyMatch(line -> line.endsWith(" <__fentry__>"));
  }

  @Test
  void sitesAreFoundAgainInARebuiltModule() {
    String faulty = StockKernel.module("one_context").toString();
    String corrected = StockKernel.correctedModule("one_context").toString();
    try (Symbolizer symbolizer = new Symbolizer(modules)) {
      List<Site> before = stepsOfRemount(faulty);
      Map<Site, Anchor> anchors = new Anchors(modules, symbolizer).of(before);
      AnchorFinder finder = new Anchors(modules, symbolizer).finderIn(corrected).orElseThrow();
      assertThat(before.stream().flatMap(site -> finder.find(anchors.get(site)).stream()))
          .hasSizeGreaterThanOrEqualTo(4)
          .isEqualTo(stepsOfRemount(corrected));
    }
  }

  /** Its two stores and its calls, as the plugin names them. */
  private List<Site> stepsOfRemount(String module) {
    ElfFile file = modules.of(module).orElseThrow();
    ElfFile.Symbol remount =
        file.functions().stream()
            .filter(it -> it.name().equals("remount"))
            .findFirst()
            .orElseThrow();
    return new Operations(file)
        .in(new ElfFile.Range(remount.address(), remount.size())).stream()
            .map(operation -> new Site(module, operation.instruction().getIP()))
            .toList();
  }

  private static Step step(StepKind kind, Site site) {
    RunThread thread = new RunThread(0, ThreadName.MAIN, Site.UNKNOWN, Context.NONE);
    return new Step(thread, kind, new Context(site, null, 1, 1), 1, -4096, 4, 0);
  }

  private Site accessIn(String function, String variable) {
    ElfFile file = modules.of(MARKED.toString()).orElseThrow();
    long address =
        file.variables().stream()
            .filter(it -> it.name().equals(variable))
            .findFirst()
            .orElseThrow()
            .address();
    Listing listing = new Listing(modules);
    return sitesOf(function).stream()
        .filter(
            site ->
                listing.around(site, false).stream()
                    .anyMatch(
                        line ->
                            line.matches("> 0x%x .*\\[0x%x].*".formatted(site.offset(), address))))
        .findFirst()
        .orElseThrow();
  }

  private List<Site> sitesOf(String name) {
    ElfFile.Symbol function =
        modules.of(MARKED.toString()).orElseThrow().functions().stream()
            .filter(symbol -> symbol.name().equals(name))
            .findFirst()
            .orElseThrow();
    return LongStream.range(function.address(), function.address() + function.size())
        .mapToObj(offset -> new Site(MARKED.toString(), offset))
        .toList();
  }

  private static void assertRefused(String module, String cause) {
    assertThatThrownBy(() -> STOCK.find(module))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(cause);
  }
}
