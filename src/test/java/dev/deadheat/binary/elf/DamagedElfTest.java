package dev.deadheat.binary.elf;

import static org.assertj.core.api.Assertions.assertThat;

import dev.deadheat.binary.Modules;
import dev.deadheat.binary.x86.BranchDependence;
import dev.deadheat.model.BadInputException;
import dev.deadheat.model.plan.Site;
import dev.deadheat.testing.MachineCode;
import dev.deadheat.testing.Shell;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.lifecycle.AfterContainer;
import net.jqwik.api.lifecycle.BeforeContainer;

/** Whatever the bytes, the answer is a result or a message for the user. */
class DamagedElfTest {
  private static final int HEADERS = 1024;
  private static final int TABLES = 3072;

  private static Path folder;
  private static byte[] intact;
  private static long hook;

  @BeforeContainer
  static void build() throws IOException {
    folder = Files.createTempDirectory("damaged-elf");
    Shell.in(folder)
        .stdin("int flag; int main(void) { return flag ? 3 : 4; }")
        .run(Shell.CC, "-xc", "-", "-o", "app")
        .expect(0);
    Path app = folder.resolve("app");
    intact = Files.readAllBytes(app);
    hook = new MachineCode(app).call("main", "__tsan_read4").offset();
    Files.delete(app);
  }

  @AfterContainer
  static void cleanUp() throws IOException {
    Files.delete(folder);
  }

  @Property(tries = 2000, seed = "1")
  void damagedHeadersAndTables(@ForAll long seed, @ForAll @IntRange(min = 1, max = 40) int count)
      throws IOException {
    Random random = new Random(seed);
    byte[] bytes = intact.clone();
    for (int done = 0; done < count; done++) {
      int offset =
          switch (random.nextInt(4)) {
            case 0 -> random.nextInt(64);
            case 1 -> random.nextInt(HEADERS);
            case 2 -> bytes.length - 1 - random.nextInt(TABLES);
            default -> random.nextInt(bytes.length);
          };
      bytes[offset] = (byte) random.nextInt();
    }
    examine(bytes);
  }

  @Property(tries = 1000, seed = "2")
  void randomCodeAroundAHook(@ForAll long seed) throws IOException {
    Random random = new Random(seed);
    byte[] bytes = intact.clone();
    // In a small position-independent program, code lies in the file at its own address.
    for (int offset = (int) hook + 1 - random.nextInt(2) * 40; offset < hook + 200; offset++) {
      bytes[offset] = (byte) random.nextInt();
    }
    examine(bytes);
  }

  @Property(tries = 200, seed = "3")
  void randomBytesAfterATrueBeginning(@ForAll byte[] tail, @ForAll @IntRange(max = 64) int kept)
      throws IOException {
    byte[] bytes = new byte[kept + tail.length];
    System.arraycopy(intact, 0, bytes, 0, kept);
    System.arraycopy(tail, 0, bytes, kept, tail.length);
    examine(bytes);
  }

  private static void examine(byte[] bytes) throws IOException {
    Path path = Files.write(folder.resolve("damaged"), bytes);
    try {
      ElfFile file = ElfFile.open(path);
      BranchDependence dependence = new BranchDependence(new Modules());
      for (long address = hook - 2; address < hook + 4; address++) {
        long at = address;
        file.functionAt(at).ifPresent(found -> assertThat(found.address()).isLessThanOrEqualTo(at));
        file.dataAt(at).ifPresent(found -> assertThat(found.address()).isLessThanOrEqualTo(at));
        dependence.feedsBranch(new Site(path.toString(), at));
      }
    } catch (BadInputException e) {
      assertThat(e).hasMessageStartingWith(path.toString());
    } finally {
      Files.delete(path);
    }
  }
}
