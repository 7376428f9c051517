package dev.deadheat.binary.kernel;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.deadheat.binary.elf.ElfFile;
import dev.deadheat.binary.elf.ElfReader;
import dev.deadheat.model.BadInputException;
import dev.deadheat.testing.Shell;
import dev.deadheat.testing.StockKernel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class KernelImageTest {
  @TempDir Path folder;

  /** The table of exports is a second witness: each entry leads to a symbol, and to its name. */
  @Test
  void theStockKernelsSymbolsAgreeWithItsExports() {
    KernelImage kernel = KernelImage.open(StockKernel.image());
    assertThat(kernel.release()).isEqualTo(StockKernel.release());
    assertThat(kernel.bootable()).isEqualTo(kernel.elf());
    ElfFile file = kernel.file();
    for (String name : List.of("mutex_lock", "kfree", "jiffies", "init_task")) {
      long export = exportOf(file, name);
      assertThat(kernel.address(name)).hasValue(relative(file, export));
    }
    long inside = kernel.address("mutex_lock").orElseThrow() + 9;
    assertThat(file.functionAt(inside))
        .get()
        .extracting(ElfFile.Symbol::name)
        .isEqualTo("mutex_lock");
  }

  @ParameterizedTest
  @ValueSource(strings = {"gzip", "xz --check=crc32 --x86 --lzma2", "xz -Flzma", "zstd", "lz4 -l"})
  void unpacksAsTheKernelsBuildPacks(String packer) throws IOException {
    Path vmlinux = smallKernel();
    Shell.in(folder).run("sh", "-c", packer + " -c <vmlinux >packed").expect(0);
    byte[] packed = Files.readAllBytes(folder.resolve("packed"));
    byte[] payload = Arrays.copyOf(packed, packed.length + (packer.equals("gzip") ? 0 : 4));
    byte[] bytes = new byte[2048 + payload.length];
    ByteBuffer image = ElfReader.littleEndian(bytes);
    image.put(0x1f1, (byte) 2).put(0x202, new byte[] {'H', 'd', 'r', 'S'});
    image.putInt(0x248, 512).putInt(0x24c, payload.length).put(2048, payload);
    KernelImage kernel = KernelImage.open(Files.write(folder.resolve("bzImage"), bytes));
    assertThat(kernel.release()).isEqualTo("6.0.1-small+");
    assertThat(kernel.elf()).hasSameBinaryContentAs(vmlinux);
  }

  @Test
  void aVmlinuxThatCannotBootSaysWhy() {
    KernelImage kernel = KernelImage.open(smallKernel());
    assertThat(kernel.address("_start")).isPresent();
    assertThatThrownBy(kernel::bootable).hasMessageContaining("CONFIG_PVH");
    Shell.in(folder).run("strip", "vmlinux", "-o", "stripped").expect(0);
    assertThatThrownBy(KernelImage.open(folder.resolve("stripped"))::bootable)
        .hasMessageContaining("no table of symbols");
  }

  @Test
  void whatIsNoKernelIsRefused() throws IOException {
    Path text = Shell.in(folder).write("text", "Linux version 6.1 (me)\n".repeat(100));
    for (Path file : List.of(text, Path.of("/bin/true"), folder, Path.of("/dev/null"))) {
      assertRefused(file, "is not a Linux kernel");
    }
    assertRefused(folder.resolve("absent"), "cannot find");
    byte[] image = Files.readAllBytes(StockKernel.image());
    assertRefused(Files.write(folder.resolve("cut"), Arrays.copyOf(image, 1 << 20)), "truncated");
    Arrays.fill(image, 1 << 16, 1 << 17, (byte) 0xff);
    assertRefused(Files.write(folder.resolve("damaged"), image), "damaged");
  }

  private static void assertRefused(Path file, String cause) {
    assertThatThrownBy(() -> KernelImage.open(file))
        .isInstanceOf(BadInputException.class)
        .hasMessageContaining(cause);
  }

  private Path smallKernel() {
    Shell shell = Shell.in(folder);
    shell.write(
        "small.c",
        "const char banner[] = \"Linux version 6.0.1-small+ (a@b)\"; void _start(void) {}");
    shell
        .run(
            "gcc",
            "-nostdlib",
            "-static",
            "-fno-pic",
            "-mcmodel=kernel",
            "-Wl,-Ttext-segment=0xffffffff81000000",
            "small.c",
            "-o",
            "vmlinux")
        .expect(0);
    return folder.resolve("vmlinux");
  }

  private static long exportOf(ElfFile file, String name) {
    byte[] wanted = (name + '\0').getBytes(US_ASCII);
    long entry = file.section("__ksymtab").orElseThrow().address();
    while (!Arrays.equals(file.bytesAt(relative(file, entry + 4), wanted.length), wanted)) {
      entry += 12;
    }
    return entry;
  }

  private static long relative(ElfFile file, long place) {
    return place + ElfReader.littleEndian(file.bytesAt(place, Integer.BYTES)).getInt();
  }
}
