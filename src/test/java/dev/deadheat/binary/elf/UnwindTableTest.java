package dev.deadheat.binary.elf;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.binary.elf.ElfFile.Range;
import dev.deadheat.binary.elf.ElfFile.Segment;
import dev.deadheat.binary.elf.UnwindTable.Entry;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** Entries are compared with readelf's, and landing pads with the compiler's own labels. */
class UnwindTableTest {
  private static final Pattern FDE = Pattern.compile("FDE .* pc=(\\w+)\\.\\.(\\w+)");
  private static final String THROWS =
      """
      extern "C" int puts(const char *);
      struct Noisy { ~Noisy() { puts("gone"); } };
      int main(int count, char **words) {
        try { Noisy noisy; puts(words[0]); if (count > 1) throw count; } catch (int) { return 1; }
      }
      """;

  private static Path folder;
  private static Shell shell;
  private static Path app;

  @BeforeContainer
  static void build() throws IOException {
    folder = Files.createTempDirectory("unwind-table");
    shell = Shell.in(folder);
    shell.stdin(THROWS).run("g++", "-O2", "-S", "-xc++", "-", "-o", "app.s").expect(0);
    shell.run("g++", "-Wa,--keep-locals", "-Wl,--discard-none", "app.s", "-o", "app").expect(0);
    app = folder.resolve("app");
  }

  @AfterContainer
  static void cleanUp() {
    Shell.in(folder.getParent()).run("rm", "-r", folder).expect(0);
  }

  @Example
  void landingPadsAreTheLabelsInTheCallSiteTables() throws IOException {
    String symbols = shell.run("nm", app).expect(0).out();
    List<Long> labelled =
        Pattern.compile("\\.uleb128 (\\.L\\d+)-")
            .matcher(Files.readString(folder.resolve("app.s")))
            .results()
            .map(label -> symbols.lines().filter(line -> line.endsWith(" " + label.group(1))))
            .map(lines -> Long.parseLong(lines.findFirst().orElseThrow().substring(0, 16), 16))
            .toList();
    assertThat(entries(app).stream().flatMap(entry -> entry.landingPads().stream()))
        .isNotEmpty()
        .hasSameElementsAs(labelled);
    assertThat(ranges(app)).isEqualTo(rangesByReadelf(app));
  }

  @Example
  void aStaticProgramNeedsNoHeader() {
    shell
        .stdin("int main(void) {}")
        .run("gcc", "-static", "-s", "-xc", "-", "-o", "alone")
        .expect(0);
    Path alone = folder.resolve("alone");
    assertThat(ranges(alone)).hasSizeGreaterThan(500).isEqualTo(rangesByReadelf(alone));
    assertThat(ElfFile.open(alone).isStatic()).isTrue();
    assertThat(ElfFile.open(alone).importedSymbols()).isEmpty();
  }

  @Example
  void aFileNeedsNoSectionHeaders() throws IOException {
    Path bare = Files.write(folder.resolve("bare"), withoutSections(Files.readAllBytes(app)));
    assertThat(ElfFile.open(app).hasSection(".eh_frame")).isTrue();
    assertThat(ElfFile.open(bare).hasSection(".eh_frame")).isFalse();
    assertThat(ElfFile.open(bare).isStatic()).isFalse();
    assertThat(entries(bare)).isEqualTo(entries(app));
    assertThat(ElfFile.open(bare).importedSymbols())
        .contains("puts", "__cxa_throw")
        .isEqualTo(ElfFile.open(app).importedSymbols());
  }

  @Example
  void bytesEndWithTheirSegment() {
    ElfFile file = ElfFile.open(app);
    Segment data = file.segments().getLast();
    assertThat(data.isWritable()).isTrue();
    assertThat(file.bytesAt(1, 3)).asString().isEqualTo("ELF");
    assertThat(file.bytesAt(data.address() + data.fileSize() - 2, 100)).hasSize(2);
    assertThat(file.bytesAt(data.address() + data.fileSize(), 100)).isEmpty();
  }

  @Property(tries = 2000, seed = "1")
  void damageLeavesOnlySoundEntries(
      @ForAll long seed, @ForAll @IntRange(min = 1, max = 30) int count, @ForAll boolean isBare)
      throws IOException {
    ElfFile intact = ElfFile.open(app);
    List<String> names = List.of(".eh_frame", ".eh_frame_hdr", ".gcc_except_table");
    Random random = new Random(seed);
    byte[] bytes = Files.readAllBytes(app);
    for (int done = 0; done < count; done++) {
      // In a small position-independent program, read-only data lies in the file at its address.
      Range section = intact.section(names.get(random.nextInt(names.size()))).orElseThrow();
      int at = (int) (section.address() + random.nextLong(section.size()));
      int value = random.nextBoolean() ? random.nextInt() : -random.nextInt(2);
      Arrays.fill(bytes, at, at + (random.nextInt(4) == 0 ? 4 : 1), (byte) value);
    }
    Path damaged = Files.write(folder.resolve("damaged"), isBare ? withoutSections(bytes) : bytes);
    List<Entry> entries = entries(damaged);
    Files.delete(damaged);
    assertThat(entries).isSortedAccordingTo(Comparator.comparingLong(Entry::start));
    for (Entry entry : entries) {
      int size = Math.toIntExact(entry.end() - entry.start());
      assertThat(intact.code(entry.start(), size)).isNotEmpty().hasSize(size);
      entry.landingPads().forEach(pad -> assertThat(intact.code(pad, 1)).isNotEmpty());
    }
  }

  private static byte[] withoutSections(byte[] bytes) {
    Arrays.fill(bytes, 0x28, 0x30, (byte) 0);
    Arrays.fill(bytes, 0x3c, 0x40, (byte) 0);
    return bytes;
  }

  private static List<Entry> entries(Path path) {
    return ElfFile.open(path).unwindEntries();
  }

  private static List<Range> ranges(Path path) {
    return entries(path).stream()
        .map(entry -> new Range(entry.start(), entry.end() - entry.start()))
        .toList();
  }

  private static List<Range> rangesByReadelf(Path path) {
    return FDE.matcher(shell.run("readelf", "--debug-dump=frames", path).expect(0).out())
        .results()
        .map(
            fde -> {
              long start = Long.parseLong(fde.group(1), 16);
              return new Range(start, Long.parseLong(fde.group(2), 16) - start);
            })
        .filter(range -> range.size() > 0)
        .sorted(Comparator.comparingLong(Range::address))
        .toList();
  }
}
