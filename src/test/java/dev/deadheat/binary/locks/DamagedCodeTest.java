package dev.deadheat.binary.locks;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfFile.Range;
import dev.deadheat.model.BadInputException;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** Whatever the bytes, the finder names places in the file, or gives a message for the user. */
class DamagedCodeTest {
  private static Path folder;
  private static byte[] intact;
  private static List<Range> targets;

  @BeforeContainer
  static void build() throws IOException {
    folder = Files.createTempDirectory("damaged-code");
    Path library = folder.resolve("library");
    Shell.in(folder)
        .run(
            "gcc",
            "-w",
            "-O2",
            "-shared",
            "-fPIC",
            Found.PROGRAMS.resolve("own_locks.c"),
            "-o",
            library)
        .expect(0);
    intact = Files.readAllBytes(library);
    ElfFile file = ElfFile.open(library);
    // In a small library, code and read-only data lie in the file at their own addresses.
    Range code = file.section(".text").orElseThrow();
    Range headersAndTables = new Range(0, file.segments().getFirst().fileSize());
    targets = List.of(code, code, file.section(".eh_frame").orElseThrow(), headersAndTables);
    Files.delete(library);
  }

  @AfterContainer
  static void cleanUp() throws IOException {
    Files.delete(folder);
  }

  @Property(tries = 100, seed = "1")
  void damage(@ForAll long seed, @ForAll @IntRange(min = 1, max = 600) int count)
      throws IOException {
    Random random = new Random(seed);
    byte[] bytes = intact.clone();
    Range target = targets.get(random.nextInt(targets.size()));
    for (int done = 0; done < count; done++) {
      bytes[(int) (target.address() + random.nextLong(target.size()))] = (byte) random.nextInt();
    }
    Path path = Files.write(folder.resolve("damaged"), bytes);
    try {
      ElfFile file = ElfFile.open(path);

      for (LockPair pair : LockFinder.find(file).pairs()) {
        assertThat(pair.unlock()).isNotEqualTo(pair.lock());
        assertThat(file.bytesAt(pair.lock(), 1)).isNotEmpty();
        assertThat(file.bytesAt(pair.unlock(), 1)).isNotEmpty();
      }
    } catch (BadInputException e) {
      assertThat(e).hasMessageStartingWith(path.toString());
    } finally {
      Files.delete(path);
    }
  }
}
