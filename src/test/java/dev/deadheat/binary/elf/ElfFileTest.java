package dev.deadheat.binary.elf;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.elf.ElfFile.Symbol;
import dev.deadheat.model.BadInputException;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ElfFileTest {
  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "-pie, true",
    "-no-pie, true",
    "-static, true",
    "-static-pie, true",
    "-shared, false",
    "-c, false"
  })
  void tellsProgramsFromLibrariesAndObjects(String option, boolean program) {
    assertThat(ElfFile.open(build(option)).isProgram()).isEqualTo(program);
  }

  @Test
  void listsNeededLibrariesInOrder() {
    assertThat(ElfFile.open(build("-Wl,--no-as-needed", "-lm")).needed())
        .containsExactly("libm.so.6", "libc.so.6");
  }

  @Test
  void findsTheSymbolThatCoversAnAddress() {
    Path path = build();
    ElfFile file = ElfFile.open(path);
    long table = addressOf(path, "table");
    long main = addressOf(path, "main");

    assertThat(file.dataAt(table)).contains(new Symbol("table", table, 40));
    assertThat(file.dataAt(table + 39)).contains(new Symbol("table", table, 40));
    assertThat(file.dataAt(table + 40)).isEmpty();
    assertThat(file.dataAt(main)).isEmpty();
    assertThat(file.functionAt(main + 1).map(Symbol::name)).contains("main");
    assertThat(file.functionAt(table)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"18, 183, AArch64", "18, 243, RISC-V", "18, 3, 32-bit x86", "4, 1, 32-bit x86"})
  void namesAForeignArchitecture(int offset, int value, String name) throws IOException {
    Path path = build();
    byte[] bytes = Files.readAllBytes(path);
    bytes[offset] = (byte) value;
    Files.write(path, bytes);
    assertRefused(path, name);
  }

  @Test
  void refusesWhatIsTruncatedOrNoElfFile() throws IOException {
    byte[] bytes = Files.readAllBytes(build());
    for (int length : new int[] {4, 30, 64, 5000, bytes.length - 1}) {
      Path cut = Files.write(folder.resolve("cut" + length), Arrays.copyOf(bytes, length));
      assertThat(ElfFile.isElf(cut)).isTrue();
      assertRefused(cut, "truncated or damaged");
    }
    Path empty = Files.createFile(folder.resolve("empty"));
    assertThat(ElfFile.isElf(empty)).isFalse();
    assertRefused(empty, "not an ELF file");
    assertThat(ElfFile.isElf(folder)).isFalse();
    assertRefused(folder, "not a file");
  }

  private static void assertRefused(Path path, String cause) {
    assertThatThrownBy(() -> ElfFile.open(path))
        .isInstanceOf(BadInputException.class)
        .hasMessageContainingAll(path.toString(), cause);
    assertThat(new Modules().of(path.toString())).isEmpty();
  }

  private Path build(String... options) {
    Shell shell = Shell.in(folder);
    Path source = shell.write("a.c", "static int table[10]; int main(void) { return table[1]; }");
    shell.run("gcc", source, options, "-o", "built").expect(0);
    return folder.resolve("built");
  }

  private long addressOf(Path file, String symbol) {
    return Shell.in(folder)
        .run("nm", file)
        .expect(0)
        .out()
        .lines()
        .filter(line -> line.endsWith(" " + symbol))
        .mapToLong(line -> Long.parseLong(line.substring(0, line.indexOf(' ')), 16))
        .findFirst()
        .orElseThrow();
  }
}
